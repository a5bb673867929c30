cmake_minimum_required(VERSION 3.18)
project(picosr LANGUAGES C CXX)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

option(PICOSR_CHECK "Build picosr-check, which compares the kernels, instead of the Python extension" OFF)
option(PICOSR_SIMDE "Emulate AVX-512 with SIMDe, to check those kernels on a CPU with only AVX2" OFF)

# A kernel is a folder under native/. A file's name says which instruction set it is compiled for.
file(GLOB portable CONFIGURE_DEPENDS native/*/*.c native/*/scalar.cpp native/lut/engine.cpp native/lut/pack.cpp)
file(GLOB avx2 CONFIGURE_DEPENDS native/*/avx2.cpp)
file(GLOB avx512 CONFIGURE_DEPENDS native/*/avx512.cpp)
file(GLOB neon CONFIGURE_DEPENDS native/*/neon.cpp)
file(GLOB bindings CONFIGURE_DEPENDS native/*/bind.cpp)

add_library(kernels STATIC native/dispatch.cpp ${portable})
target_include_directories(kernels PUBLIC native)
if(MSVC)
  # By default its C++17 mode takes a constant that a lambda uses for a variable. 4068 is GCC's unroll pragma.
  target_compile_options(kernels PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:/permissive-;/Zc:lambda;/wd4068>")
else()
  target_compile_options(kernels PRIVATE -Wall -Wextra)
endif()

# A Mac may build for a processor other than its own. A build for two at once gets only the portable kernels.
set(processor "${CMAKE_SYSTEM_PROCESSOR}")
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
endif()

if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  target_sources(kernels PRIVATE ${avx2} ${avx512})
  target_compile_definitions(kernels PUBLIC PICOSR_X86)
  if(MSVC)
    set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS /arch:AVX2)
    set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS /arch:AVX512)
  else()
    set_source_files_properties(${avx2} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    if(PICOSR_SIMDE)
      set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-Wno-psabi")
      set_source_files_properties(${avx512} native/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS PICOSR_SIMDE)
    else()
      set_source_files_properties(${avx512} PROPERTIES COMPILE_OPTIONS
        "-mfma;-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vbmi;-mavx512vnni")
    endif()
  endif()
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  target_sources(kernels PRIVATE ${neon})
  target_compile_definitions(kernels PUBLIC PICOSR_NEON)
endif()

# Fusing a multiplication with an addition would make resampled pixels depend on the instruction set.
if(NOT MSVC)
  file(GLOB unfused native/resample/*.c native/resample/*.cpp)
  set_property(SOURCE ${unfused} APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
endif()

# With partial redundancy elimination, GCC copies each running sum between registers on every turn of a loop.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set_property(SOURCE native/net/avx2.cpp native/net/avx512.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-tree-pre)
endif()

if(PICOSR_CHECK)
  file(GLOB checks CONFIGURE_DEPENDS native/check/*.cpp)
  add_executable(picosr-check ${checks})
  target_link_libraries(picosr-check PRIVATE kernels)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native NOMINSIZE native/module.cpp ${bindings})
target_link_libraries(_native PRIVATE kernels)
install(TARGETS _native LIBRARY DESTINATION picosr)
# `picosr export` copies the portable kernels' source text.
install(DIRECTORY native DESTINATION picosr/export FILES_MATCHING PATTERN "*.c" PATTERN "*.h")
