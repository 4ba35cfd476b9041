/* Runtimes name a container's cgroup ID, docker-ID.scope, cri-containerd-ID.scope, crio-ID.scope or libpod-ID.scope. */
#pragma once

#include <string.h>

#define CONTAINER_ID_LENGTH 64

/** Where the first container id in a cgroup's path or name starts, or NULL. */
static inline const char *container_id_in(const char *text)
{
	while (*text) {
		size_t digits = strspn(text, "0123456789abcdef");

		if (digits == CONTAINER_ID_LENGTH)
			return text;
		text += digits ?: 1;
	}
	return NULL;
}
