# What the core is built on, and how to get what is missing.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# plugreg_need(PREFIX MODULE ADVICE): a macro, so that pkg-config's results reach the caller.
macro(plugreg_need prefix module advice)
    pkg_check_modules(${prefix} IMPORTED_TARGET ${module})
    if(NOT ${prefix}_FOUND)
        message(SEND_ERROR "plugreg needs ${module}, which pkg-config does not find. ${advice}")
        set(plugreg_lacks_something TRUE)
    endif()
endmacro()

plugreg_need(PLUGREG_URCU liburcu-bp>=0.11
    "Install liburcu-dev with apt, or userspace-rcu-devel with dnf. RHEL 8's is 0.10, which is too \
old. There, or without root, run 'micromamba create -p DIR -c conda-forge liburcu' or build a release \
from liburcu.org with './configure --prefix=DIR && make install'. Then configure plugreg with \
-DCMAKE_PREFIX_PATH=DIR.")
plugreg_need(PLUGREG_XXHASH libxxhash>=0.8 "Install libxxhash-dev with apt, or xxhash-devel with dnf.")
# Headers only. Its pkg-config flags would define __x86_64__, so they are not used.
plugreg_need(PLUGREG_CK ck>=0.6 "Install libck-dev with apt, or ck-devel from EPEL with dnf.")
if(plugreg_lacks_something)
    message(FATAL_ERROR "Install what is named above, and configure again.")
endif()

# A liburcu outside the system's folders must be found at run time too.
get_filename_component(urcu_folder "${pkgcfg_lib_PLUGREG_URCU_urcu-bp}" DIRECTORY)
if(CMAKE_CROSSCOMPILING OR urcu_folder MATCHES "^(/usr)?/lib(64)?(/[^/]+-linux-[^/]+)?$")
    set(urcu_folder "")
endif()
