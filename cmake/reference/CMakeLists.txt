# The section 3 man pages, which Doxygen makes from the comments in the public headers.
if(PLUGREG_MAN STREQUAL "")
    set(wanted ${PROJECT_IS_TOP_LEVEL})
else()
    set(wanted ${PLUGREG_MAN})
endif()
if(NOT wanted)
    return()
endif()

find_package(Doxygen 1.9.1 QUIET)
if(NOT DOXYGEN_FOUND)
    set(reason "the section 3 man pages need Doxygen 1.9.1 or later, which was not found")
    if(PLUGREG_MAN)
        message(FATAL_ERROR "PLUGREG_MAN is on, but ${reason}")
    endif()
    set(notice "Leaving out the reference: ${reason}. The headers have the same text.")
    message(STATUS "${notice}")
    install(CODE "message(STATUS \"${notice}\")")
    return()
endif()

set(pages ${PROJECT_BINARY_DIR}/man)
file(GLOB page_sources CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/include/plugreg/*.h ${CMAKE_CURRENT_SOURCE_DIR}/*)
add_custom_command(OUTPUT ${pages}/man3/plugreg.3
    COMMAND sh cmake/reference/make.sh $<TARGET_FILE:Doxygen::doxygen> ${PROJECT_VERSION} ${pages}
    DEPENDS ${page_sources}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Making the man pages" VERBATIM)
add_custom_target(plugreg_man ALL DEPENDS ${pages}/man3/plugreg.3)
install(DIRECTORY ${pages}/man3 TYPE MAN)
