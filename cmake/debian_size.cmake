# Run by CPack on the finished packages. Its Installed-Size counts each link as a copy of the
# program, so this works it out again, and only then compresses.

foreach(package ${CPACK_PACKAGE_FILES})
  execute_process(COMMAND sh -ec [[
    dpkg-deb --raw-extract "$1" "$1.tree"
    size=$(du -sk --apparent-size --exclude=DEBIAN "$1.tree" | cut -f1)
    sed -i "s/^Installed-Size:.*/Installed-Size: $size/" "$1.tree/DEBIAN/control"
    chmod 755 "$1.tree" "$1.tree/DEBIAN"
    dpkg-deb --root-owner-group -Zgzip -z6 --build "$1.tree" "$1" >/dev/null
    rm -r "$1.tree"]] - ${package} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
