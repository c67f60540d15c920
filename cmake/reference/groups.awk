# Doxygen's input filter. Doxygen writes a man page for each struct and each group, but none for a
# single call. So this makes each /** comment a group that holds the declaration below it, which
# spares the headers that markup. The comment's first line is the page's title.

FNR == 1 {
    header = FILENAME
    sub(/.*\//, "", header)
    header_page = header == "plugreg.h" ? "plugreg" : "plugreg-" substr(header, 1, length(header) - 2)
}

# Lists the page `name` on the page `parent`.
function list(name, parent) {
    print "/** @addtogroup " parent "\n@par " name "(3)\n" title " */"
}

# Doxygen takes the title of a group from the rest of its line, and does not repeat it in the text.
function emit(name, declaration,    is_struct, has_private_body) {
    list(name, header_page)
    text = text "\n\n@par See also\n" header_page "(3), plugreg(3)"
    is_struct = declaration ~ /^(struct|union) [a-z_]+ [{]/
    has_private_body = declaration ~ /^#define [A-Z_]+([(]|.*_[(,])/
    if (is_struct) {
        print "/** @brief " title "\n" text " */"
    } else {
        print "/** @defgroup " name " " title "\n" title text " */"
        print "/** @ingroup " name (has_private_body ? "\n@hideinitializer" : "")
        print "@brief \\#include \\<plugreg/" header "\\> */"
    }
    print declaration
}

/^\/\*\*/ {
    comment = $0
    while (comment !~ /\*\/$/ && (getline) > 0)
        comment = comment "\n" $0
    gsub(/^\/\*\*[ \n*]*|[ \n]*\*\/$/, "", comment)
    gsub(/\n \* ?/, "\n", comment)
    if (comment ~ /^@defgroup/) {
        print "/** " comment " */"
        next
    }
    is_opening = sub(/^@file\n/, "", comment)
    title = comment
    sub(/\n.*/, "", title)
    text = substr(comment, length(title) + 1)
    if (is_opening) {
        print "/** @file */\n/** @defgroup " header_page " " title "\n" text " */"
        if (header_page != "plugreg")
            list(header_page, "plugreg")
        next
    }

    declaration = ""
    while (!match(declaration, /#define [A-Z_]+|plugreg_[a-z_]+([(]| [{])/) && (getline) > 0)
        declaration = declaration (declaration == "" ? "" : "\n") $0
    name = substr(declaration, RSTART, RLENGTH)
    gsub(/#define |[( {]/, "", name)
    emit(name, declaration)
    next
}

{ print }
