#include "report/archive/libarchive.h"

#include <dlfcn.h>

#define LIBRARY "libarchive.so.13"

bool libarchive_load(struct libarchive *library, GError **error)
{
	void *handle = dlopen(LIBRARY, RTLD_LAZY);

	if (!handle)
		return fail(error, "archives need libarchive: %s", dlerror());
#define X(name) library->name = dlsym(handle, "archive_" #name);
	LIBARCHIVE_FUNCTIONS(X)
#undef X
	return true;
}
