#include "adapters/opencl/describe.h"

#include "adapters/opencl/dispatch.h"

#include <stdlib.h>
#include <string.h>

/* The longest text that we take from a vendor, in bytes. */
#define TEXT_MAX (1 << 20)

#define NO_MEMORY(why) plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory")

/*
 * Platforms of cl_khr_icd 2 that were refused after their vendor got the table. The vendor stays
 * mapped and may use it, so such a record is never freed, and serves again at the next scan.
 */
static ck_stack_t refused;

struct questions {
    cl_platform_id id;
    cl_int (*ask)(cl_platform_id id, cl_platform_info key, size_t room, void *value, size_t *size);
    bool starved;
    cl_int error; /* of the last one */
};

/* NULL if there is no answer. */
static char *ask_text(struct questions *questions, cl_platform_info key)
{
    size_t size = 0;
    questions->error = questions->ask(questions->id, key, 0, NULL, &size);
    if (!questions->error && size > TEXT_MAX)
        questions->error = CL_OUT_OF_HOST_MEMORY;
    if (questions->error)
        return NULL;
    char *text = calloc(1, size + 1);
    questions->starved |= !text;
    if (text && size)
        questions->error = questions->ask(questions->id, key, size, text, NULL);
    if (!questions->error)
        return text;
    free(text);
    return NULL;
}

static void ask_extensions(const struct vendor *vendor, struct questions *questions,
                           struct platform *platform)
{
    char *extensions = ask_text(questions, CL_PLATFORM_EXTENSIONS);
    if (!extensions)
        platform->standing = LISTED_BY_NEITHER;
    else if (!strstr(extensions, "cl_khr_icd") || !vendor->names_platform_info)
        platform->standing = LISTED_BY_KHRONOS;
    cl_bool answer = CL_FALSE;
    platform->shown.unloadable =
        extensions && strstr(extensions, "cl_khr_icd_unloadable") &&
        !questions->ask(questions->id, CL_PLATFORM_UNLOADABLE_KHR, sizeof answer, &answer, NULL) &&
        answer;
    free(extensions);
}

/* The text is "OpenCL MAJOR.MINOR" and then the vendor's own words. */
static bool ask_has_3_1(struct questions *questions)
{
    char *version = ask_text(questions, CL_PLATFORM_VERSION);
    bool has = version && !strncmp(version, "OpenCL ", strlen("OpenCL ")) &&
               strverscmp(version, "OpenCL 3.1") >= 0 && strverscmp(version, "OpenCL :") < 0;
    free(version);
    return has;
}

static enum plugreg_status ask_all(const struct vendor *vendor, struct platform *platform,
                                   char **why)
{
    struct questions questions = {.id = platform->shown.id,
                                  .ask = platform->table->clGetPlatformInfo};
    if (!questions.ask)
        questions.ask = vendor->get_platform_info;
    if (!questions.ask)
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "it has no clGetPlatformInfo");
    if (questions.ask == clGetPlatformInfo)
        return plugreg_fail(why, PLUGREG_REFUSED,
                            "its dispatch table leads back to the loader's own functions; the "
                            "vendor must be linked with -Bsymbolic");
    platform->shown.suffix = ask_text(&questions, CL_PLATFORM_ICD_SUFFIX_KHR);
    if (questions.error)
        return plugreg_fail(why, PLUGREG_INIT_FAILED,
                            "the query of CL_PLATFORM_ICD_SUFFIX_KHR failed with error %d",
                            questions.error);
    platform->name = ask_text(&questions, CL_PLATFORM_NAME);
    platform->standing = LISTED_BY_BOTH;
    /* The variable exists for drivers that do not survive this question. */
    if (!loader_get()->settings.assume_icd)
        ask_extensions(vendor, &questions, platform);
    platform->has_3_1 = ask_has_3_1(&questions);
    return questions.starved ? NO_MEMORY(why) : PLUGREG_OK;
}

static void build_table(const struct vendor *vendor, cl_platform_id id, struct table *table)
{
    static const char *const names[TABLE_SLOTS] = {
#define SLOT_NAME(kind, version, result, name, ...) #name,
#define NO_NAME(name) NULL,
        ENTRY_POINTS(SLOT_NAME, NO_NAME)};
    void *slots[TABLE_SLOTS];
    for (size_t i = 0; i < TABLE_SLOTS; i++)
        slots[i] = names[i] ? vendor->get_function(id, names[i]) : NULL;
    memcpy(table, slots, sizeof *table);
}

static enum plugreg_status check_handle(const struct vendor *vendor, const struct object *object,
                                        char **why)
{
    if (!object)
        return plugreg_fail(why, PLUGREG_INVALID, "the vendor gave a NULL platform");
    if (!object->table)
        return plugreg_fail(why, PLUGREG_INVALID, "it has no dispatch table");
    if (is_icd2(object->table) != ((intptr_t)object->table->clUnloadCompiler == CL_ICD2_TAG_KHR))
        return plugreg_fail(why, PLUGREG_INVALID,
                            "it has only one of the two tags of cl_khr_icd 2");
    if (is_icd2(object->table) && (!vendor->get_function || !vendor->set_dispatch_data))
        return plugreg_fail(why, PLUGREG_MISSING_SYMBOL, "it uses cl_khr_icd 2 but lacks %s",
                            vendor->get_function ? "clIcdSetPlatformDispatchDataKHR"
                                                 : "clIcdGetFunctionAddressForPlatformKHR");
    return PLUGREG_OK;
}

static struct platform *find_refused(cl_platform_id id)
{
    STACK_EACH (struct refusal, refusal, &refused)
        if (refusal->platform->shown.id == id)
            return refusal->platform;
    return NULL;
}

/* NULL if memory ran out. */
static struct platform *make_platform(const struct vendor *vendor, cl_platform_id id)
{
    const struct object *object = (const struct object *)id;
    bool icd2 = is_icd2(object->table);
    struct platform *platform = calloc(1, sizeof *platform + (icd2 ? sizeof(struct table) : 0));
    if (!platform)
        return NULL;
    platform->shown = (struct plugreg_opencl_platform){.id = id, .icd_version = icd2 ? 2 : 1};
    platform->table = icd2 ? platform->built : object->table;
    platform->find_extension = vendor->find_extension;
    platform->refusal.platform = platform;
    if (icd2)
        build_table(vendor, id, platform->built);
    return platform;
}

/* Before any query: a vendor copies the table's address into the objects that a query makes. */
static enum plugreg_status hand_over(const struct vendor *vendor, struct platform *platform,
                                     char **why)
{
    dispatch_expect_icd2();
    cl_int error = vendor->set_dispatch_data(platform->shown.id, platform->built);
    return error ? plugreg_fail(why, PLUGREG_INIT_FAILED,
                                "clIcdSetPlatformDispatchDataKHR failed with error %d", error)
                 : PLUGREG_OK;
}

static void forget_answers(struct platform *platform)
{
    free((char *)platform->shown.suffix);
    free(platform->name);
    platform->shown.suffix = platform->name = NULL;
}

enum plugreg_status platform_describe(const struct vendor *vendor, cl_platform_id id,
                                      struct platform **result, char **why)
{
    enum plugreg_status status = check_handle(vendor, (const struct object *)id, why);
    if (status)
        return status;
    struct platform *earlier = find_refused(id);
    struct platform *platform = earlier ? earlier : make_platform(vendor, id);
    if (!platform)
        return NO_MEMORY(why);
    bool icd2 = platform->shown.icd_version == 2;
    if (icd2)
        status = hand_over(vendor, platform, why);
    if (!status)
        status = ask_all(vendor, platform, why);
    if (earlier)
        platform->shown.unloadable = false; /* its first refusal kept the library for good */
    if (!status) {
        *result = platform;
        return PLUGREG_OK;
    }
    forget_answers(platform);
    if (!icd2)
        free(platform);
    else if (!earlier)
        stack_push(&refused, &platform->refusal.link);
    return status;
}

void platform_free(struct platform *platform)
{
    forget_answers(platform);
    free(platform);
}
