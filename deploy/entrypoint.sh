#!/bin/sh
# numba reads its cache only from a folder that it can also write, and the root may be read-only.
# With nowhere to write, the kernels are compiled at each start.
{ mkdir -p "$NUMBA_CACHE_DIR" && cp -R /opt/nearkin/kernels/. "$NUMBA_CACHE_DIR"; } 2>/dev/null
exec nearkin "$@"
