find_library(CMOCKA cmocka REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)

# Each unit/test_*.c is a program, and may use any layer.
get_property(layers GLOBAL PROPERTY BERTH_LAYERS)
file(GLOB tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  program(${name} ${source} USES ${layers})
  target_link_libraries(${name} PRIVATE ${CMOCKA})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

file(GLOB simulation CONFIGURE_DEPENDS sim/*.c)
program(fault_sim ${simulation} USES server agent)
target_link_options(fault_sim PRIVATE -Wl,@${CMAKE_CURRENT_SOURCE_DIR}/sim/wrapped)
set_target_properties(fault_sim PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/sim/wrapped)
add_test(NAME fault_sim COMMAND fault_sim --seconds 30 1 1000)

# Any compiler replays the corpora; `make fuzz` builds the same targets for libFuzzer.
file(GLOB fuzzed CONFIGURE_DEPENDS fuzz/*.c)
list(FILTER fuzzed EXCLUDE REGEX "/(replay|libfuzzer)\\.c$")
program(fuzz_replay fuzz/replay.c ${fuzzed} USES ${layers})
add_test(NAME fuzz_replay COMMAND fuzz_replay ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/corpus)
program(fuzzer fuzz/libfuzzer.c ${fuzzed} USES ${layers})
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
if(BERTH_FUZZ) # Tracing its search for a near spelling took most of some targets' time.
  set_source_files_properties(../src/base/text.c DIRECTORY .. PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()

# Benchmarks of the core alone, built on request: ninja bench_NAME.
file(GLOB benchmarks CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/bench/*.c)
foreach(source ${benchmarks})
  get_filename_component(name ${source} NAME_WE)
  program(bench_${name} ${source} USES ${layers})
  target_link_libraries(bench_${name} PRIVATE ${CMOCKA})
  set_target_properties(bench_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
endforeach()
