/* Each link in the manual leads to a file, and to a heading if it names one. */
#include "tests/support/support.h"

#include <ctype.h>
#include <glob.h>
#include <unistd.h>

/* Calls `visit` with each line of a page that is outside the blocks of code, until it says true. */
static bool find_in_prose(const char *page, bool (*visit)(const char *line, const void *user),
                          const void *user)
{
    bool in_code = false;
    char *rest = (char *)read_bytes(page, NULL);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!strncmp(line, "```", 3))
            in_code = !in_code;
        else if (!in_code && visit(line, user))
            return true;
    }
    return false;
}

/* GitHub makes an anchor of a heading's words, in lower case and joined by hyphens. */
static bool is_heading_of(const char *line, const void *wanted)
{
    const char *anchor = wanted;
    if (*line != '#')
        return false;
    for (line += strspn(line, "# "); *line; line++) {
        int letter = *line == ' ' ? '-' : tolower((unsigned char)*line);
        if ((isalnum(letter) || letter == '-' || letter == '_') && letter != *anchor++)
            return false;
    }
    return !*anchor;
}

static bool leads_somewhere(const char *page, const char *link)
{
    int folder = (int)(strrchr(page, '/') - page), length = (int)strcspn(link, "#");
    const char *file = length ? format_text("%.*s/%.*s", folder, page, length, link) : page;
    return !access(file, F_OK) &&
           (!link[length] || find_in_prose(file, is_heading_of, link + length + 1));
}

static size_t links, broken;

static bool check_links(const char *line, const void *page)
{
    for (; (line = strstr(line, "](")); line += 2) {
        const char *link = format_text("%.*s", (int)strcspn(line + 2, ")"), line + 2);
        links++;
        if (!strstr(link, "://") && !leads_somewhere(page, link)) {
            fprintf(stderr, "%s: %s leads nowhere\n", (const char *)page, link);
            broken++;
        }
    }
    return false;
}

static void no_link_is_broken(void **state)
{
    (void)state;
    glob_t pages;
    assert_int_equal(glob(SOURCE_DIR "/{.,docs}/*.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        find_in_prose(pages.gl_pathv[i], check_links, pages.gl_pathv[i]);
    globfree(&pages);
    assert_true(links > 100);
    assert_int_equal(broken, 0);
}

static void a_missing_file_or_heading_is_noticed(void **state)
{
    (void)state;
    const char *page = scratch("page.md");
    write_text(page, "## NCCL's own `header`\n```sh\n# comment\n```\n");
    assert_true(leads_somewhere(page, "#nccls-own-header"));
    assert_true(leads_somewhere(page, "page.md#nccls-own-header"));
    assert_false(leads_somewhere(page, "#nccls-own"));
    assert_false(leads_somewhere(page, "#comment"));
    assert_false(leads_somewhere(page, "other.md"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_link_is_broken),
        cmocka_unit_test(a_missing_file_or_heading_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
