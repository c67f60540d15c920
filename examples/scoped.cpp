// The demo's job in C++: threads compress and check a text while its codec is swapped.
// usage: scoped CODEC.so...
#include <plugreg/plugreg.hpp>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

PLUGREG_PARAMS(scoped, "SCOPED_");
PLUGREG_PARAM_INT(scoped, swaps, "SWAPS", 100, "How often the codec is swapped.");

namespace
{

struct codec {
    size_t (*encode)(void *to, size_t room, const void *from, size_t size, int level);
    size_t (*decode)(void *to, size_t room, const void *from, size_t size);
};

bool round_trip(const plugreg_slot *slot, const std::string &text)
{
    std::string packed(2 * text.size(), '\0'), unpacked(text.size(), '\0');
    plugregxx::pin<codec> maker(slot); // both calls go to one plugin, whatever is swapped in
    size_t size = maker->encode(packed.data(), packed.size(), text.data(), text.size(), 1);
    maker->decode(unpacked.data(), unpacked.size(), packed.data(), size);
    return unpacked == text;
}

} // namespace

int main(int argc, char **argv)
{
    const plugreg_symbol symbols[] = {PLUGREG_SYMBOL(codec, encode, "codec_encode"),
                                      PLUGREG_SYMBOL(codec, decode, "codec_decode"),
                                      PLUGREG_SYMBOLS_END};
    plugreg_slot_spec spec{};
    spec.size = sizeof spec;
    spec.name = "codec";
    spec.symbols = symbols;
    spec.table_size = sizeof(codec);
    spec.live = true;
    plugreg *registry;
    plugreg_slot *slot;
    if (argc < 2 || plugreg_create(nullptr, &registry, nullptr) ||
        plugreg_slot_create(registry, &spec, &slot, nullptr) ||
        plugreg_slot_load(slot, argv[1], nullptr))
        return 1;

    std::atomic<bool> done{false};
    std::atomic<long> frames{0}, errors{0};
    std::vector<std::thread> threads(8);
    for (std::thread &thread : threads)
        thread = std::thread([&] {
            do
                ++(round_trip(slot, std::string(4096, 'a') + std::to_string(frames)) ? frames
                                                                                     : errors);
            while (!done);
        });
    for (int64_t i = 0; i < scoped_swaps(); i++)
        errors += plugreg_slot_load(slot, argv[1 + i % (argc - 1)], nullptr) != PLUGREG_OK;
    done = true;
    for (std::thread &thread : threads)
        thread.join();
    plugreg_destroy(registry);
    std::printf("frames:  %ld\nerrors:  %ld\n", frames.load(), errors.load());
    return errors != 0;
}
