/* Writes a line of a settings file that both NCCL's reader and ours take as it is meant. */
#include "cli/params.h"

#include "cli/child.h"
#include "cli/nccl_variables.h"

#include <inttypes.h>

/* NULL unless NCCL has a number for auto, and the parameter takes that number too. */
static const char *number_for_auto(const struct plugreg_param_info *info)
{
    const char *number = nccl_value_of(info->name, "auto").plain;
    bool is_taken =
        number && (!strcmp(number, "-1") || (info->allowed && strstr(info->allowed, number)));
    return is_taken ? number : NULL;
}

/* NCCL reads numbers with strtoll, so a switch, a choice or a size must be written in digits. */
static const char *text_for_nccl(const struct plugreg_param_info *info)
{
    const struct nccl_variable *variable = nccl_variable_find(info->name);
    bool is_number = variable && (variable->type == NCCL_NUMBER || variable->type == NCCL_FLAG);
    switch (info->type) {
    case PLUGREG_TYPE_UINT:
    case PLUGREG_TYPE_SIZE:
        if (info->value.integer < 0 && !is_number)
            return info->text;
        break;
    case PLUGREG_TYPE_ENUM:
        if (!is_number)
            return info->text;
        break;
    case PLUGREG_TYPE_BOOL_OR_AUTO:
        if (info->value.integer != PLUGREG_AUTO)
            break;
        return is_number ? number_for_auto(info) : info->text;
    case PLUGREG_TYPE_INT:
    case PLUGREG_TYPE_BOOL:
        break;
    default:
        return is_number ? nccl_value_of(info->name, info->text).plain : info->text;
    }
    return cli_format("%" PRId64, info->value.integer);
}

/* Whether NCCL, which knows no quotes, and our own grammar read the bare text alike. */
static bool reads_alike(const char *text)
{
    size_t length = strlen(text);
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at >= 0x7f || strchr("\"'`$\\", *at))
            return false;
    return length <= NCCL_VALUE_MAX && !nccl_matches("~/*", text) && !strstr(text, " #") &&
           (!length || (*text != ' ' && text[length - 1] != ' ')) &&
           !(strchr(text, ' ') && strchr(strchr(text, ' '), '='));
}

/* A line with `export` sets nothing for NCCL, which is better than a wrong value. */
void params_print_for_nccl(const struct plugreg_param_info *info, const char *mark)
{
    const char *text = info->text ? text_for_nccl(info) : NULL;
    if (text && reads_alike(text)) {
        fprintf(child_text(), "%s%s=%s\n", mark, info->name, text);
    } else if (*mark && !info->text) {
        /* Not NAME=, which someone would put in force: an empty NCCL_NET fails the job. */
        fprintf(child_text(), "# To set it, add a line for %s.\n", info->name);
    } else {
        fprintf(child_text(),
                "# NCCL's own reader passes over this line; plugreg run does not.\n"
                "%sexport ",
                mark);
        plugreg_setting_print(info->name, info->text ? info->text : PLUGREG_USE_DEFAULT,
                              child_text());
    }
}
