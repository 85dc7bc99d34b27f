# Installing, and Debian's packages. Every link is relative and the programs find each other by
# their own path, so an installed tree can be moved.
#
# The programs and all their names are in lib/berth/bin, which is what a job gets on its PATH. The
# `commands` component only adds the PBS and Slurm names to bin, so a site can leave it out.

set(programs lib/berth/bin)
install(TARGETS ${BERTH_PROGRAMS} RUNTIME DESTINATION ${programs} COMPONENT berth)
install(TARGETS pam_berth LIBRARY DESTINATION lib/berth COMPONENT berth)
install(DIRECTORY ${CMAKE_BINARY_DIR}/share/berth/ DESTINATION share COMPONENT berth)
install(DIRECTORY ${CMAKE_BINARY_DIR}/share/berth-commands/ DESTINATION share COMPONENT commands)
install(DIRECTORY docs examples DESTINATION share/doc/berth COMPONENT berth)
install(FILES README.md DESTINATION share/doc/berth COMPONENT berth)
install(DIRECTORY packaging/systemd/ DESTINATION lib/systemd/system COMPONENT berth)

# install_links(COMPONENT FOLDER TARGET NAME...), where the name ALL stands for berth's other names.
# A target that ends in a slash is a folder, which has each name.
function(install_links component folder target)
  install(CODE "
    set(names ${ARGN})
    if(names STREQUAL ALL)
      execute_process(COMMAND $<TARGET_FILE:berth> --command-names OUTPUT_VARIABLE names
                      COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCHALL \"[^\\n]+\" names \"\${names}\")
    endif()
    set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}\")
    file(MAKE_DIRECTORY \"\${folder}\")
    foreach(name \${names})
      string(REGEX REPLACE \"/$\" \"/\${name}\" target ${target})
      file(CREATE_LINK \${target} \"\${folder}/\${name}\" SYMBOLIC)
    endforeach()" COMPONENT ${component})
endfunction()
install_links(berth ${programs} berth ALL)
install_links(berth ${programs} berth-submit qsub sbatch)
install_links(berth bin ../${programs}/ berth berthd)
install_links(commands bin ../${programs}/ ALL)
