cmake_minimum_required(VERSION 3.25)
project(berth C)

option(BERTH_SANITIZE "Build with ASan and UBSan" OFF)
option(BERTH_FUZZ "Build for libFuzzer, with clang" OFF)
option(BERTH_TESTS "Build the C tests" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE)
# Functions in tables share a signature, so unused parameters are usual. The attribute tables
# reach fields through their offsets, which strict aliasing would not allow.
add_compile_options(
  -g -Werror -Wall -Wextra -Wconversion -Wformat=2 -Wmissing-prototypes -Wshadow
  -Wstrict-prototypes -Wundef -Wvla -Wwrite-strings -Wno-missing-field-initializers
  -Wno-sign-conversion -Wno-unused-parameter -fno-strict-aliasing -fstack-protector-strong
  -fstack-clash-protection)
# OpenSSL's macros would put the checkout's path in the programs.
add_compile_options(-fmacro-prefix-map=${CMAKE_SOURCE_DIR}/=)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-fcf-protection)
endif()
add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack,-z,pack-relative-relocs,--as-needed)
if(BERTH_FUZZ)
  add_compile_options(-O1 -g1 -Wno-error -fsanitize=fuzzer-no-link,address,undefined
                      -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(BERTH_SANITIZE)
  # Reports need only line numbers. Static runtimes start sooner, and tests start many programs.
  add_compile_options(-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined -static-libasan -static-libubsan)
else()
  add_compile_options(-O2 -D_FORTIFY_SOURCE=2)
endif()

# Loading a shared library is a good part of a command's running time, so these two are static.
find_library(MSGPACK NAMES libmsgpackc.a libmsgpack-c.a REQUIRED)
find_library(JANSSON NAMES libjansson.a REQUIRED)
find_library(CRYPTO crypto REQUIRED)
find_library(SSL ssl REQUIRED)
find_library(SQLITE sqlite3 REQUIRED)
find_library(UV uv REQUIRED)
find_library(ZLIB z REQUIRED)
find_library(ZSTD zstd REQUIRED)
find_library(ICAL ical REQUIRED)
find_library(HWLOC hwloc REQUIRED)
find_library(PAM pam REQUIRED)
find_library(MICROHTTPD microhttpd REQUIRED)
find_library(SECCOMP seccomp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PMIX REQUIRED IMPORTED_TARGET pmix)

include(cmake/layers.cmake)
layer(base)
layer(model      USES base PURE)
layer(sched      USES base model LINKS m PURE)
layer(core       USES base model sched PURE)
layer(notation   USES base model PURE)
layer(wire       USES base model LINKS ${MSGPACK})
layer(command    USES base)
layer(values     USES base model wire LINKS ${CRYPTO} ${ZSTD})
layer(process    USES base model)
layer(link       USES base model wire LINKS ${UV} ${SSL} ${CRYPTO})
layer(store      USES base model core wire LINKS ${SQLITE} ${CRYPTO})
find_path(LIBPQ_HEADERS libpq-fe.h PATH_SUFFIXES postgresql REQUIRED) # loaded only when it is used
target_include_directories(layer_store SYSTEM PRIVATE ${LIBPQ_HEADERS})
layer(pam        USES base model)
layer(cli/shared USES base command model wire LINKS ${JANSSON})
layer(cli/pbs    USES base command model notation wire pam cli/shared)
layer(cli/slurm  USES base command model notation wire cli/shared cli/pbs)
layer(cli/import USES base command model notation wire cli/shared cli/pbs cli/slurm)
layer(cli/berth  USES base command model notation wire cli/shared cli/pbs cli/slurm cli/import)
layer(hooks      USES base command model notation wire values process cli/shared cli/pbs LINKS ${UV})
layer(web        USES base command model wire link cli/shared cli/berth LINKS ${MICROHTTPD} ${SECCOMP})
layer(server     USES base command model notation sched core wire values link hooks store LINKS ${ICAL})
layer(agent      USES base command model notation wire values process link hooks LINKS ${HWLOC})
layer(mock       USES base command model wire values link agent)
layer(mpi        USES base model wire LINKS PkgConfig::PMIX)
layer(sim        USES base command model notation sched core cli/shared cli/berth cli/pbs LINKS ${ZLIB})
layer(daemon     USES base command model wire values link process hooks store core sched notation
                      cli/berth server agent mock sim)

set(page  ${CMAKE_SOURCE_DIR}/src/sim/page.html)
set_source_files_properties(src/sim/export.c PROPERTIES
  OBJECT_DEPENDS ${page} COMPILE_DEFINITIONS PAGE_PATH="${page}")

file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/web/page/*)
set_source_files_properties(src/web/assets.c PROPERTIES
  OBJECT_DEPENDS "${assets}" COMPILE_DEFINITIONS PAGE_FOLDER="${CMAKE_SOURCE_DIR}/src/web/page")

set(python ${CMAKE_SOURCE_DIR}/src/hooks/python)
file(GLOB modules CONFIGURE_DEPENDS ${python}/pbs/*.py)
set_source_files_properties(src/hooks/python.c PROPERTIES
  OBJECT_DEPENDS "${modules}" COMPILE_DEFINITIONS PYTHON_FOLDER="${python}")

program(berthd src/berthd.c USES daemon)
program(berth-web src/web/main.c USES web)
add_dependencies(berthd berth-web)
program(berth-pmi src/mpi/main.c USES mpi)
# Otherwise CMake pads the library path with an empty entry, which means the working folder.
set_target_properties(berth-pmi PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
program(berth src/cli/main.c USES cli/berth cli/pbs cli/slurm)
program(berth-submit src/cli/submit.c USES cli/pbs cli/slurm)
add_dependencies(berth berth-submit)
include(cmake/static_submit.cmake)
add_custom_command(TARGET berth POST_BUILD VERBATIM
  COMMAND sh -ec "for name in $(./berth --command-names); do ln -sf berth $name; done"
  COMMAND ln -sf berth-submit qsub
  COMMAND ln -sf berth-submit sbatch
  WORKING_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# Manual pages, completion and the compatibility page, from the commands' own tables.
program(berth-docs src/docs.c USES daemon cli/berth)
set_target_properties(berth-docs PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)
add_custom_command(TARGET berth-docs POST_BUILD VERBATIM
  COMMAND rm -rf share
  COMMAND berth-docs share/berth share/berth-commands share)

# sshd loads this, so it links none of the layers, and never a sanitizer.
add_library(pam_berth MODULE src/pam/pam_berth.c src/pam/doors.c)
target_include_directories(pam_berth PRIVATE src)
target_compile_options(pam_berth PRIVATE -fno-sanitize=all -fvisibility=hidden)
target_link_options(pam_berth PRIVATE -fno-sanitize=all -Wl,-z,defs)
target_link_libraries(pam_berth PRIVATE ${PAM})
set_target_properties(pam_berth PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY lib)

set(BERTH_PROGRAMS berth berth-submit berthd berth-pmi berth-web)
include(cmake/install.cmake)
include(cmake/debian.cmake)

if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
