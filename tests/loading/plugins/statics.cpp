// What a C++ plugin shares with its older version, or is pinned by, unless its copy is edited.
#include <stdexcept>
#include <string>

inline int &shared_static()
{
    static int number = VALUE;
    return number;
}

template <class T> struct Holder {
    static T member;
};
template <class T> T Holder<T>::member = VALUE;

struct Failure : std::runtime_error {
    Failure() : std::runtime_error("thrown")
    {
    }
    virtual int number() const
    {
        return VALUE;
    }
};

inline thread_local int per_thread = VALUE;

extern "C" int value()
{
    try {
        throw Failure();
    } catch (const Failure &failure) {
        return 1000 * shared_static() + 100 * Holder<int>::member + 10 * per_thread +
               failure.number();
    }
}
