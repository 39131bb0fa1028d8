# clang-cl for 64-bit Windows, with wine's headers and libraries in place of Microsoft's.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER clang-cl-14)
set(CMAKE_LINKER lld-link)
set(CMAKE_AR llvm-lib)
set(CMAKE_RC_COMPILER llvm-rc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

# Wine has no library for the checks that /GS and /RTC add.
set(headers /usr/include/wine/wine)
set(CMAKE_C_FLAGS "-imsvc ${headers}/msvcrt -imsvc ${headers}/windows -D_UCRT /GS- /O2" CACHE STRING "")
set(CMAKE_C_FLAGS_DEBUG "" CACHE STRING "")
set(libraries /usr/lib/x86_64-linux-gnu/wine/x86_64-windows)
set(CMAKE_C_STANDARD_LIBRARIES "libucrtbase.a libkernel32.a libwinecrt0.a libntdll.a" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS_INIT "/libpath:${libraries} /nodefaultlib /manifest:no")
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${CMAKE_EXE_LINKER_FLAGS_INIT} /noentry")
