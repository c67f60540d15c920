#include "adapters/opencl/describe.h"

#include "adapters/opencl/dispatch.h"

#include <stdlib.h>
#include <string.h>

/* The longest text that we take from a vendor, in bytes. */
#define TEXT_MAX (1 << 20)

#define NO_MEMORY(why) plugreg_fail(why, PLUGREG_NO_MEMORY, "out of memory")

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

static bool ask_unloadable(struct questions *questions)
{
    char *extensions = ask_text(questions, CL_PLATFORM_EXTENSIONS);
    cl_bool answer = CL_FALSE;
    bool unloadable =
        extensions && strstr(extensions, "cl_khr_icd_unloadable") &&
        !questions->ask(questions->id, CL_PLATFORM_UNLOADABLE_KHR, sizeof answer, &answer, NULL) &&
        answer;
    free(extensions);
    return unloadable;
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
    platform->shown.unloadable = ask_unloadable(&questions);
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

enum plugreg_status platform_describe(const struct vendor *vendor, cl_platform_id id,
                                      struct platform **result, char **why)
{
    const struct object *object = (const struct object *)id;
    enum plugreg_status status = check_handle(vendor, object, why);
    if (status)
        return status;
    bool icd2 = is_icd2(object->table);
    struct platform *platform = calloc(1, sizeof *platform + (icd2 ? sizeof(struct table) : 0));
    if (!platform)
        return NO_MEMORY(why);
    platform->shown = (struct plugreg_opencl_platform){.id = id, .icd_version = icd2 ? 2 : 1};
    platform->table = icd2 ? platform->built : object->table;
    platform->find_extension = vendor->find_extension;
    if (icd2)
        build_table(vendor, id, platform->built);

    /* The hand-over comes last, so that no vendor keeps the table of a platform that we refused. */
    status = ask_all(vendor, platform, why);
    cl_int error = !status && icd2 ? vendor->set_dispatch_data(id, platform->built) : CL_SUCCESS;
    if (error)
        status = plugreg_fail(why, PLUGREG_INIT_FAILED,
                              "clIcdSetPlatformDispatchDataKHR failed with error %d", error);
    if (status) {
        platform_free(platform);
        return status;
    }
    if (icd2)
        dispatch_expect_icd2();
    *result = platform;
    return PLUGREG_OK;
}

void platform_free(struct platform *platform)
{
    free((char *)platform->shown.suffix);
    free(platform->name);
    free(platform);
}
