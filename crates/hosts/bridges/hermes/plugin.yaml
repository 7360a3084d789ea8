# Written by `crumbs setup` (format 1), which replaces any change. `crumbs uninstall` removes it.
name: crumbtrail
description: Hands each session the exact spot where the work stopped.
