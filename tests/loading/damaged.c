/* Files of the right length whose headers are wrong, and paths that only look special. */
#include "tests/loading/loading.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *path;
static ElfW(Ehdr) *header;
static size_t size;

static void start_over(void)
{
    path = scratch("libdamaged.so");
    header = (void *)read_bytes(BUILT("value_1"), &size);
}

static ElfW(Phdr) *last_segment(ElfW(Word) type)
{
    ElfW(Phdr) *segment =
        (ElfW(Phdr) *)(void *)((char *)header + header->e_phoff) + header->e_phnum;
    while ((--segment)->p_type != type)
        continue;
    return segment;
}

static ElfW(Dyn) *entry(long tag)
{
    ElfW(Dyn) *found = (void *)((char *)header + last_segment(PT_DYNAMIC)->p_offset);
    while (found->d_tag != tag)
        found++;
    return found;
}

#define assert_refused_after(edit, status, part) \
    do {                                         \
        start_over();                            \
        edit;                                    \
        write_bytes(path, header, size);         \
        assert_refused(path, status, part);      \
    } while (0)

static void damaged_headers_are_refused(void **state)
{
    (void)state;
    const char *damaged = "its headers are damaged";
    assert_refused_after(header->e_type = ET_EXEC, PLUGREG_NOT_ELF, "it is an executable");
    assert_refused_after(header->e_type = ET_CORE, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(header->e_phentsize++, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_LOAD)->p_vaddr = 0, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_LOAD)->p_memsz = 0, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_LOAD)->p_memsz = SIZE_MAX, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_LOAD)->p_memsz = PTRDIFF_MAX, PLUGREG_NOT_ELF, damaged);
}

static void damaged_dynamic_section_is_refused(void **state)
{
    (void)state;
    const char *damaged = "its dynamic section is missing or damaged";
    assert_refused_after(header->e_phoff++, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_DYNAMIC)->p_vaddr += 1 << 30, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(last_segment(PT_DYNAMIC)->p_filesz = sizeof(ElfW(Dyn)), PLUGREG_NOT_ELF,
                         damaged);
    assert_refused_after(entry(DT_STRTAB)->d_tag = DT_DEBUG, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(entry(DT_SYMTAB)->d_tag = DT_DEBUG, PLUGREG_NOT_ELF, damaged);
    assert_refused_after(entry(DT_STRSZ)->d_un.d_val = 1 << 30, PLUGREG_NOT_ELF, damaged);
}

static void other_byte_order_is_named(void **state)
{
    (void)state;
    assert_refused_after(
        (header->e_ident[EI_DATA] = ELFDATA2MSB, header->e_machine = __builtin_bswap16(EM_S390)),
        PLUGREG_WRONG_ARCHITECTURE, "64-bit big-endian s390");
}

static void damaged_note_costs_only_the_build_id(void **state)
{
    (void)state;
    static const ElfW(Nhdr) notes[] = {
        {sizeof "GNU", 1 << 20, NT_GNU_BUILD_ID},
        {sizeof "GN", 20, NT_GNU_BUILD_ID},
    };
    for (size_t i = 0; i < COUNT(notes); i++) {
        start_over();
        ElfW(Nhdr) built = {sizeof "GNU", 20, NT_GNU_BUILD_ID};
        void *note = memmem(header, size, &built, sizeof built);
        assert_non_null(note);
        memcpy(note, &notes[i], sizeof built);
        write_bytes(path, header, size);
        struct plugreg_library *library = open_ok(path, COPY);
        assert_string_equal(plugreg_library_describe(library).build_id, "");
        assert_int_equal(call(library, "value"), 1);
        plugreg_library_close(library);
    }
}

static void longer_word_is_not_origin(void **state)
{
    (void)state;
    static const char *const folders[] = {"$ORIGIN_", "$ORIGIN2", "$ORIGINal", "$ORIGINAL", "$X"};
    for (size_t i = 0; i < COUNT(folders); i++) {
        const char *file =
            copy_over(BUILT("value_1"), scratch(format_text("%s/libplain.so", folders[i])));
        assert_int_equal(call_once(file, COPY, "value"), 1);
    }
}

static void lack_of_descriptors_is_not_the_files_fault(void **state)
{
    (void)state;
    struct plugreg_library *library;
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
    enum plugreg_status status =
        plugreg_library_open(BUILT("value_1"), PLUGREG_LIBRARY_IF_LOADED, &library, &last_why);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_fails(status, PLUGREG_SYSTEM, "cannot be looked for");
}

static void removed_file_without_build_id_cannot_be_identified(void **state)
{
    (void)state;
    const char *file =
        edit_headers(copy_over(BUILT("value_1"), scratch("libgone.so")), remove_notes_and_sections);
    struct plugreg_library *library = open_ok(file, 0);
    assert_int_equal(unlink(file), 0);
    char *identity = NULL;
    assert_fails(plugreg_library_identify(library, &identity, &last_why), PLUGREG_NOT_FOUND,
                 "libgone.so");
    assert_null(identity);
    plugreg_library_close(library);
}

static void *identify_though_cancelled(void *library)
{
    char *identity = NULL;
    pthread_cancel(pthread_self());
    plugreg_library_identify(library, &identity, NULL);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return identity;
}

static void hashing_a_file_is_no_cancellation_point(void **state)
{
    (void)state;
    struct plugreg_library *library =
        open_ok(edit_headers(copy_over(BUILT("value_1"), scratch("libplain.so")),
                             remove_notes_and_sections),
                0);
    pthread_t thread;
    void *identity;
    assert_int_equal(pthread_create(&thread, NULL, identify_though_cancelled, library), 0);
    assert_int_equal(pthread_join(thread, &identity), 0);
    assert_ptr_not_equal(identity, PTHREAD_CANCELED);
    assert_contains(identity, "content ");
    free(identity);
    plugreg_library_close(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_headers_are_refused),
        cmocka_unit_test(damaged_dynamic_section_is_refused),
        cmocka_unit_test(other_byte_order_is_named),
        cmocka_unit_test(hashing_a_file_is_no_cancellation_point),
        cmocka_unit_test(damaged_note_costs_only_the_build_id),
        cmocka_unit_test(longer_word_is_not_origin),
        cmocka_unit_test(lack_of_descriptors_is_not_the_files_fault),
        cmocka_unit_test(removed_file_without_build_id_cannot_be_identified),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
