#include "common/objects/path_text.h"

#include "common/cli/escape.h"
#include "common/cli/text.h"

void object_path_describe(GString *out, const struct object *object)
{
	if (object->kind == OBJECT_JIT)
		g_string_append_printf(out, "/tmp/perf-%u.map", object->pid);
	else if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_UNKNOWN)
		text_string(out, object->name);
	else
		escape_append(out, object->path, strlen(object->path));
}
