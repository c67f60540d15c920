#include "tests/loading/loading.h"

#include <dlfcn.h>

void (*on_plugin_event)(bool opening);

void loading_hook(bool opening);
void loading_hook(bool opening)
{
    if (on_plugin_event)
        on_plugin_event(opening);
}

__attribute__((constructor)) static void offer_hook(void)
{
    char address[32];
    snprintf(address, sizeof address, "%llx", (unsigned long long)loading_hook);
    setenv("LOADING_HOOK", address, 1);
}

struct plugreg_library *open_ok(const char *name, unsigned flags)
{
    struct plugreg_library *library;
    assert_ok(plugreg_library_open(name, flags, &library, &last_why));
    return library;
}

int call(const struct plugreg_library *library, const char *symbol)
{
    void *address = plugreg_library_symbol(library, symbol);
    assert_non_null(address);
    int (*function)(void);
    memcpy(&function, &address, sizeof function);
    return function();
}

int call_once(const char *name, unsigned flags, const char *symbol)
{
    struct plugreg_library *library = open_ok(name, flags);
    int result = call(library, symbol);
    plugreg_library_close(library);
    return result;
}

const char *loaded_name(const struct plugreg_library *library)
{
    Dl_info info;
    assert_true(dladdr(plugreg_library_symbol(library, "value"), &info));
    return format_text("%s", info.dli_fname);
}

void assert_refused(const char *name, enum plugreg_status status, const char *part)
{
    size_t descriptors = count_descriptors();
    struct plugreg_library *library = NULL;
    for (unsigned flags = 0; flags <= COPY; flags += COPY) {
        assert_int_equal(plugreg_library_open(name, flags, &library, NULL), status);
        assert_fails(plugreg_library_open(name, flags, &library, &last_why), status, part);
        assert_contains(last_failure(), name);
        assert_null(strstr(last_failure(), "/./"));
    }
    assert_null(library);
    assert_int_equal(count_descriptors(), descriptors);
}

const char *replace_text(const char *path, const char *old, const char *same_length)
{
    size_t size, length = strlen(old);
    assert_int_equal(strlen(same_length), length);
    char *bytes = (char *)read_bytes(path, &size);
    for (char *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), old, length));)
        at = mempcpy(at, same_length, length);
    write_bytes(path, bytes, size);
    return path;
}

const char *append_bytes(const char *path, size_t count, char byte)
{
    FILE *file = fopen(path, "ae");
    assert_non_null(file);
    while (count--)
        putc(byte, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *edit_headers(const char *path, void (*edit)(ElfW(Ehdr) *header))
{
    size_t size;
    void *bytes = (void *)read_bytes(path, &size);
    edit(bytes);
    write_bytes(path, bytes, size);
    return path;
}

void remove_notes_and_sections(ElfW(Ehdr) *header)
{
    ElfW(Phdr) *segments = (void *)((char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            segments[i].p_type = PT_NULL;
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
}

static const char *install(const struct chain *chain, const char *built, const char *path)
{
    copy_over(built, path);
    replace_text(path, "libloading_middle.so", chain->middle_name);
    replace_text(path, "libloading_base_1.so", chain->base_name);
    return replace_text(path, "libloading_base_2.so", chain->base_name);
}

struct chain make_chain(const char *built_middle, const char *built_base)
{
    static int chains;
    int number = ++chains;
    struct chain chain = {.folder = scratch(format_text("chain %d", number)),
                          .middle_name = format_text("libmiddle_%07d.so", number),
                          .base_name = format_text("libbase_%09d.so", number)};
    chain.base = install(&chain, built_base,
                         scratch(format_text("chain %d/deps/%s", number, chain.base_name)));
    chain.middle =
        install(&chain, built_middle, format_text("%s/%s", chain.folder, chain.middle_name));
    chain.top = install(&chain, BUILT("top"), format_text("%s/libtop.so", chain.folder));
    return chain;
}
