#include "tests/loading/loading.h"

#include <limits.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *plugin_at(const char *name)
{
    return copy_over(BUILT("value_1"), scratch(name));
}

static void absent_file_is_not_found(void **state)
{
    (void)state;
    assert_refused(scratch("libabsent.so"), PLUGREG_NOT_FOUND, "was not found");
    assert_refused(format_text("%s/libx.so", plugin_at("file")), PLUGREG_NOT_FOUND, "not found");
    assert_refused("libplugreg-absent.so", PLUGREG_NOT_FOUND, "ld.so.cache");
    assert_int_equal(symlink("nowhere", scratch("libdangling.so")), 0);
    assert_refused(scratch("libdangling.so"), PLUGREG_NOT_FOUND, "was not found");
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    const char *path = plugin_at("libcut.so");
    size_t size;
    read_bytes(path, &size);
    struct plugreg_library *library;
    while (--size) {
        assert_int_equal(truncate(path, (off_t)size), 0);
        assert_int_equal(plugreg_library_open(path, size % 2 ? COPY : 0, &library, NULL),
                         PLUGREG_TRUNCATED);
    }
    assert_refused(path, PLUGREG_TRUNCATED, "is truncated: it has 1 bytes");
    write_text(path, "");
    assert_refused(path, PLUGREG_EMPTY_FILE, "is empty");
}

static void truncation_is_seen_without_section_headers(void **state)
{
    (void)state;
    const char *path = edit_headers(plugin_at("libbare.so"), remove_notes_and_sections);
    assert_int_equal(truncate(path, 5000), 0);
    assert_refused(path, PLUGREG_TRUNCATED, "it has 5000 bytes");
}

static void other_content_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hello\n", "is not an ELF file"},
        {"/* GNU ld script */\nGROUP ( libx.so.1 )\n", "linker script"},
        {"INPUT(libx.so.1)\n", "linker script"},
        {"!<arch>\n", "static archive"},
        {"#!/bin/sh\n", "it is a script"},
        {"version https://git-lfs.example/spec/v1\n", "Git LFS"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_text(scratch("libtext.so"), cases[i][0]);
        assert_refused(scratch("libtext.so"), PLUGREG_NOT_ELF, cases[i][1]);
    }
    assert_refused(BUILD_DIR "/tests/loading/loading.bad_files", PLUGREG_NOT_ELF,
                   "it is an executable");

    /* It is not read to its end. */
    assert_int_equal(truncate(scratch("libtext.so"), (off_t)1 << 36), 0);
    assert_refused(scratch("libtext.so"), PLUGREG_NOT_ELF, "is not an ELF file");
}

static void make_object_file(ElfW(Ehdr) *header)
{
    header->e_type = ET_REL;
}

static void remove_segments(ElfW(Ehdr) *header)
{
    header->e_phnum = 0;
}

static void misplace_segments(ElfW(Ehdr) *header)
{
    header->e_phoff = (ElfW(Off))-8;
}

static void make_risc_v(ElfW(Ehdr) *header)
{
    header->e_machine = EM_RISCV;
}

static void make_32_bit(ElfW(Ehdr) *header)
{
    header->e_ident[EI_CLASS] = ELFCLASS32;
    header->e_machine = EM_386;
}

static void make_unknown_version(ElfW(Ehdr) *header)
{
    header->e_version = 9;
}

static void wrong_headers_are_named(void **state)
{
    (void)state;
    static const struct {
        void (*edit)(ElfW(Ehdr) *header);
        enum plugreg_status status;
        const char *part;
    } cases[] = {
        {make_object_file, PLUGREG_NOT_ELF, "object file"},
        {remove_segments, PLUGREG_NOT_ELF, "dynamic section"},
        {misplace_segments, PLUGREG_NOT_ELF, "damaged"},
        {make_risc_v, PLUGREG_WRONG_ARCHITECTURE, "64-bit RISC-V, where this process is"},
        {make_32_bit, PLUGREG_WRONG_ARCHITECTURE, "32-bit x86,"},
        {make_unknown_version, PLUGREG_LOAD_FAILED, "did not load (dlopen: "},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(edit_headers(plugin_at("libedited.so"), cases[i].edit), cases[i].status,
                       cases[i].part);
}

static void folder_and_fifo_are_refused_without_waiting(void **state)
{
    (void)state;
    assert_int_equal(mkdir(scratch("libfolder.so"), 0777), 0);
    assert_refused(scratch("libfolder.so"), PLUGREG_NOT_A_FILE, "is a folder");
    assert_int_equal(mkfifo(scratch("libfifo.so"), 0666), 0);
    assert_refused(scratch("libfifo.so"), PLUGREG_NOT_A_FILE, "is a FIFO");
    assert_refused("/dev/null", PLUGREG_NOT_A_FILE, "is a device");
}

static void unreadable_file_is_not_called_absent(void **state)
{
    (void)state;
    assert_int_equal(symlink("libloop.so", scratch("libloop.so")), 0);
    assert_refused(scratch("libloop.so"), PLUGREG_UNREADABLE, "cannot be read");

    const char *path = plugin_at("libsecret.so");
    assert_int_equal(chmod(path, 0), 0);
    struct plugreg_library *library;
    int user = setfsuid(65534); /* root could read it; for others this changes nothing */
    enum plugreg_status status = plugreg_library_open(path, 0, &library, &last_why);
    setfsuid((uid_t)user);
    assert_fails(status, PLUGREG_UNREADABLE, "libsecret.so cannot be read");
}

static void long_names_load_or_are_refused_whole(void **state)
{
    (void)state;
    const char *longest = plugin_at(format_text("%0*d", NAME_MAX, 0));
    assert_int_equal(call_once(longest, 0, "value"), 1);
    assert_int_equal(call_once(longest, COPY, "value"), 1);
    assert_refused(format_text("%0*d", NAME_MAX, 0), PLUGREG_NOT_FOUND, "was not found");
    assert_refused(format_text("%0*d", NAME_MAX + 1, 0), PLUGREG_LIMIT, "255 bytes");
    assert_refused(format_text("/%0*d", 3 * PATH_MAX, 0), PLUGREG_LIMIT, "longer than a path");
}

static void wrong_arguments_are_refused(void **state)
{
    (void)state;
    struct plugreg_library *library;
    assert_fails(plugreg_library_open(NULL, 0, &library, &last_why), PLUGREG_INVALID, "NULL");
    assert_fails(plugreg_library_open("", 0, &library, &last_why), PLUGREG_INVALID, "name");
    assert_fails(plugreg_library_open("x", 1U << 20, &library, &last_why), PLUGREG_INVALID,
                 "flags");
    assert_fails(plugreg_library_locate_from(NULL, "x", NULL, &last_why), PLUGREG_INVALID, "NULL");
    plugreg_library_close(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_file_is_not_found),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(truncation_is_seen_without_section_headers),
        cmocka_unit_test(other_content_is_named),
        cmocka_unit_test(wrong_headers_are_named),
        cmocka_unit_test(folder_and_fifo_are_refused_without_waiting),
        cmocka_unit_test(unreadable_file_is_not_called_absent),
        cmocka_unit_test(long_names_load_or_are_refused_whole),
        cmocka_unit_test(wrong_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
