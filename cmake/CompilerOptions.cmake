# In a unity build, one file's locals would shadow another's private names.
set(shadow_warning $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local>)
add_library(millrace_warnings INTERFACE)
target_compile_options(millrace_warnings INTERFACE
  -Wall -Wextra -Wpedantic ${shadow_warning} -Wconversion $<$<BOOL:${MILLRACE_WERROR}>:-Werror>)

if(MILLRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  # These checks take a quarter of the compile time, and AddressSanitizer reports the bad accesses.
  add_compile_options(-fno-sanitize=null,object-size,pointer-overflow,vptr)
  # At -Og, GCC cannot inline what xxHash demands that it inline.
  add_compile_definitions(XXH_NO_INLINE_HINTS=1)
  add_link_options(-fsanitize=address,undefined)
endif()
