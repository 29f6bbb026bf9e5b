# shaderc_rs_compile(<output> SOURCE <file> PROFILE <profile> [ENTRY <name>]
#                    [DEFINES <NAME[=VALUE]>...] [INCLUDE_DIRECTORIES <folder>...] [FLAGS <flag>...])
#
# Adds a rule that compiles one shader, and runs again when any file that it read changes.
# <output> is relative to the current binary folder, and the other paths to the current source folder.
# Set SHADERC_RS to the program if it is not on the path.

include_guard(GLOBAL)
cmake_minimum_required(VERSION 3.21)
find_program(SHADERC_RS shaderc-rs REQUIRED)

function(shaderc_rs_compile output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;PROFILE;ENTRY" "DEFINES;INCLUDE_DIRECTORIES;FLAGS")
  if(NOT arg_SOURCE OR NOT arg_PROFILE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: shaderc_rs_compile(<output> SOURCE <file> PROFILE <profile> ...)")
  endif()
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  cmake_path(ABSOLUTE_PATH arg_SOURCE OUTPUT_VARIABLE source)

  # It runs in the binary folder, which CMake takes a depfile's paths to be relative to.
  # Relative paths also keep the place of the checkout out of debug information.
  file(RELATIVE_PATH relative "${CMAKE_CURRENT_BINARY_DIR}" "${source}")
  set(flags "${relative}" -T "${arg_PROFILE}")
  if(arg_ENTRY)
    list(APPEND flags -E "${arg_ENTRY}")
  endif()
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH folder)
    file(RELATIVE_PATH folder "${CMAKE_CURRENT_BINARY_DIR}" "${folder}")
    list(APPEND flags "-I=${folder}")
  endforeach()
  list(TRANSFORM arg_DEFINES PREPEND -D)

  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${SHADERC_RS}" ${flags} ${arg_DEFINES} ${arg_FLAGS} -Fo "${output}" -MF "${output}.d"
    DEPENDS "${source}" "${SHADERC_RS}"
    DEPFILE "${output}.d"
    COMMENT "Compiling ${arg_SOURCE}"
    VERBATIM)
endfunction()
