# Each folder of src/ is a library that may include only the layers that it names. Its include path
# is a folder of links to just those, so any other #include does not compile.

function(layer_target folder variable)
  string(REPLACE "/" "_" name "layer_${folder}")
  set(${variable} ${name} PARENT_SCOPE)
endfunction()

# layer(FOLDER [USES layer...] [LINKS library...] [PURE])
# A PURE layer does no I/O: the build fails if it calls anything that could.
function(layer folder)
  cmake_parse_arguments(ARG "PURE" "" "USES;LINKS" ${ARGN})
  layer_target(${folder} target)
  file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.c)
  add_library(${target} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY BERTH_LAYERS ${folder})

  set(view ${CMAKE_BINARY_DIR}/layers/${target})
  file(REMOVE_RECURSE ${view})
  foreach(visible ${folder} ${ARG_USES})
    get_filename_component(parent ${view}/${visible} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${CMAKE_SOURCE_DIR}/src/${visible} ${view}/${visible} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE ${view})

  foreach(used ${ARG_USES})
    layer_target(${used} lower)
    target_link_libraries(${target} PUBLIC ${lower})
  endforeach()
  target_link_libraries(${target} PUBLIC ${ARG_LINKS})

  set(check ${CMAKE_SOURCE_DIR}/scripts/check-layer ${CMAKE_SOURCE_DIR}/src/${folder})
  if(ARG_PURE)
    list(APPEND check $<TARGET_FILE:${target}>)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD COMMAND ${check} VERBATIM)
endfunction()

# program(NAME source... USES layer...)
function(program name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${CMAKE_SOURCE_DIR}/src)
  foreach(used ${ARG_USES})
    layer_target(${used} lower)
    target_link_libraries(${name} PRIVATE ${lower})
  endforeach()
endfunction()
