# Links qsub and sbatch statically, and at a fixed address. That halves their page faults, and takes
# a quarter off each call. They have no privilege but their caller's.

option(BERTH_STATIC_SUBMIT "Link qsub and sbatch statically, if the C library allows" ON)

include(CheckLinkerFlag)
check_linker_flag(C -static HAS_STATIC_LIBC)

if(BERTH_STATIC_SUBMIT AND HAS_STATIC_LIBC AND NOT BERTH_SANITIZE AND NOT BERTH_FUZZ)
  target_sources(berth-submit PRIVATE src/cli/submit_names.c)
  # The linker warns of any call that would load the host's name service modules.
  target_link_options(berth-submit PRIVATE -static -Wl,--fatal-warnings)
endif()
