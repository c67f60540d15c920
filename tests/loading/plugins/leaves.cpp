// Each build leaves one thing behind that points into the plugin.
#include <chrono>
#include <thread>

#ifdef LEAVES_std_thread
extern "C" int leave()
{
    std::thread([] {
        for (;;)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }).detach();
    return 0;
}
#else
namespace
{
struct Local {
    volatile int number = 0;
    ~Local()
    {
        number = 1;
    }
};
} // namespace

extern "C" int leave()
{
    thread_local Local local;
    return local.number;
}
#endif
