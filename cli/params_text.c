#include "cli/params.h"

#include "cli/child.h"
#include "cli/nccl_variables.h"

#include <plugreg/text.h>

#include <ctype.h>

enum column {
    NAME,
    VALUE,
    DEFAULT,
    ORIGIN,
    HELP
};

/* A longer cell pushes its own row aside, and not every other. */
#define WIDTH_MAX 48

struct page {
    bool all;
    size_t widths[HELP];
    size_t unknown;
};

static void print(const char *text)
{
    plugreg_text_print(text, child_text());
}

static const char *shown(const char *text)
{
    return !text ? "(unset)" : *text ? text : "(empty)";
}

static bool has_user_settings(const struct plugreg_param_info *info)
{
    return info->settings->layer > PLUGREG_LAYER_PLATFORM;
}

static bool is_listed(const struct page *page, const struct plugreg_param_info *info)
{
    return page->all || !info->hidden || has_user_settings(info);
}

static void write_sentence(const char *text, void (*write)(const char *text))
{
    write(text);
    write(*text && !strchr(".!?", text[strlen(text) - 1]) ? "." : "");
}

/* The help, and what else a user should know, in sentences. */
static void describe(const struct plugreg_param_info *info, void (*write)(const char *text))
{
    if (info->allowed || *info->aliases || info->live || info->deprecated)
        write_sentence(info->help, write);
    else
        write(info->help);
    if (info->allowed) {
        write(" Takes ");
        write(info->allowed);
        write(".");
    }
    for (const char *const *alias = info->aliases; *alias; alias++) {
        write(alias == info->aliases ? " Also named " : ", ");
        write(*alias);
        write(alias[1] ? "" : ".");
    }
    write(info->live ? " Can change while running." : "");
    if (info->deprecated) {
        write(" Deprecated: ");
        write_sentence(info->deprecated, write);
    }
}

struct row {
    const char *cells[HELP];
};

static struct row row_of(const struct plugreg_param_info *info)
{
    return (struct row){
        {info->name, shown(info->text), shown(info->default_text), info->origin->where}};
}

static void widen(struct page *page, struct row row)
{
    for (enum column column = NAME; column < HELP; column++) {
        size_t length = strlen(row.cells[column]);
        if (length > page->widths[column] && length <= WIDTH_MAX)
            page->widths[column] = length;
    }
}

static void measure(void *user, const struct plugreg_param_info *info)
{
    if (is_listed(user, info))
        widen(user, row_of(info));
}

static void print_cells(const struct page *page, struct row row)
{
    for (enum column column = NAME; column < HELP; column++) {
        size_t length = strlen(row.cells[column]), width = page->widths[column];
        print(row.cells[column]);
        fprintf(child_text(), "%*s", (int)(length < width ? width - length : 0) + 2, "");
    }
}

static void print_setting(const char *role, const struct plugreg_setting *setting)
{
    fprintf(child_text(), "    %s", role);
    print(setting->name);
    putc('=', child_text());
    print(setting->text);
    fputs(" (", child_text());
    print(setting->where);
    fputs(setting->refusal ? ") " : ")", child_text());
    print(setting->refusal ? setting->refusal : "");
    putc('\n', child_text());
}

static void print_table_row(void *user, const struct plugreg_param_info *info)
{
    if (!is_listed(user, info))
        return;
    print_cells(user, row_of(info));
    describe(info, print);
    putc('\n', child_text());
    const char *role = "reset by ";
    for (const struct plugreg_setting *setting = info->settings; setting->below;
         setting = setting->below) {
        if (setting->refusal)
            print_setting("refused: ", setting);
        else if (setting != info->origin)
            print_setting(role, setting);
        role = setting->refusal ? role : "overrides ";
    }
}

static void print_unknown(void *user, const struct plugreg_setting *setting, const char *suggestion)
{
    (void)suggestion; /* the attach has warned of it */
    struct page *page = user;
    if (!page->unknown++)
        fputs("\nSet with the same prefix, but not parameters of this library:\n", child_text());
    print_setting("", setting);
}

void params_print_table(const struct plugreg *registry, bool all)
{
    struct page page = {.all = all};
    struct row heading = {{"NAME", "VALUE", "DEFAULT", "ORIGIN"}};
    widen(&page, heading);
    plugreg_params_visit(registry, measure, &page);
    print_cells(&page, heading);
    fputs("HELP\n", child_text());
    plugreg_params_visit(registry, print_table_row, &page);
    plugreg_params_visit_unknown(registry, print_unknown, &page);
}

/* An underscore inside a word is no markup, and names are full of them. */
static void print_markdown(const char *text)
{
    for (const char *at = text; *at; at++) {
        bool in_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                       isalnum((unsigned char)at[1]);
        if (strchr("\\`*_[]<>|&~$", *at) && !in_word)
            putc('\\', child_text());
        putc((unsigned char)*at < ' ' ? ' ' : *at, child_text());
    }
}

static void print_markdown_row(void *user, const struct plugreg_param_info *info)
{
    const struct page *page = user;
    if (info->hidden && !page->all)
        return;
    const char *cells[] = {info->name, info->type_name, shown(info->default_text)};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        fputs(i ? " | " : "| ", child_text());
        print_markdown(cells[i]);
    }
    fputs(" | ", child_text());
    describe(info, print_markdown);
    fputs(" |\n", child_text());
}

void params_print_markdown(const struct plugreg *registry, bool all)
{
    fputs("| Variable | Type | Default | Meaning |\n|---|---|---|---|\n", child_text());
    plugreg_params_visit(registry, print_markdown_row, &(struct page){.all = all});
}

/* Only what the user set is in force, so that a later version's defaults still apply. */
static void print_settings_entry(void *user, const struct plugreg_param_info *info)
{
    if (!is_listed(user, info))
        return;
    fputs("# ", child_text());
    describe(info, print);
    fprintf(child_text(), "\n# Type: %s. Default: ", info->type_name);
    print(shown(info->default_text));
    fputs(".\n", child_text());
    const char *mark = has_user_settings(info) ? "" : "#";
    /* A plugin's lines, such as OFI_NCCL_'s, reach it through NCCL's reader too. */
    if (nccl_matches("*[NR]CCL_*", info->name)) {
        params_print_for_nccl(info, mark);
    } else {
        bool is_reset = has_user_settings(info) && !info->is_set;
        fputs(mark, child_text());
        plugreg_setting_print(
            info->name, info->text && !is_reset ? info->text : PLUGREG_USE_DEFAULT, child_text());
    }
    putc('\n', child_text());
}

void params_print_settings(const struct plugreg *registry, bool all)
{
    plugreg_params_visit(registry, print_settings_entry, &(struct page){.all = all});
}
