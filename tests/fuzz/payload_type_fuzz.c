/* The input is the BTF of a bpf-output event, whose last type is that of the payload; and it is the payload too. */
#include "common/trace/payload.h"
#include "format/put.h"

#include <bpf/btf.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	OWNED(header) header = header_create();
	const struct event *event = header_add_event(header, &(struct perf_event_attr){ 0 }, PERF_ATTR_SIZE_VER0, NULL);
	struct btf *btf = size ? btf__new(bytes, size) : NULL;
	GByteArray *feature = g_byte_array_new();
	g_autoptr(GString) text = g_string_new(NULL);

	put_u32(feature, 1);
	put_u32(feature, event->index);
	put_u32(feature, btf ? btf__type_cnt(btf) - 1 : 1);
	put_u32(feature, size);
	put_bytes(feature, bytes, size);
	header_set_feature(header, FEATURE_PAYLOAD_TYPES, g_byte_array_free_to_bytes(feature));
	btf__free(btf);

	struct payload_type *type = payload_type_create(header, event);

	if (type)
		payload_type_print(type, (struct span){ bytes, size }, text);
	g_assert(!memchr(text->str, '\n', text->len));
	payload_type_destroy(type);
	return 0;
}
