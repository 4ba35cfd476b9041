#include "report/archive/lost_features.h"

#include "format/features.h"
#include "format/put.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define ASSUMED_PAGE_SIZE 4096

static const char page_layout[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

static void put_text(GByteArray *out, const char *text)
{
	put_u64(out, strlen(text));
	put_bytes(out, text, strlen(text));
}

static void put_format(GByteArray *out, uint64_t id)
{
	g_autofree char *format =
		g_strdup_printf("name: id_%" G_GUINT64_FORMAT "\nID: %" G_GUINT64_FORMAT "\nformat:\n"
				"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
				"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
				"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
				"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n\n"
				"print fmt: \"(format lost)\"\n",
				id, id);

	put_text(out, format);
}

bool lost_features_add_formats(struct header *header)
{
	g_autoptr(GByteArray) formats = g_byte_array_new();
	uint32_t count = 0;

	for (size_t i = 0; i < header->events->len && !header->features[FEATURE_TRACING_DATA]; i++) {
		if (header_event(header, i)->attr.type == PERF_TYPE_TRACEPOINT) {
			put_format(formats, header_event(header, i)->attr.config);
			count++;
		}
	}
	if (!count)
		return false;

	GByteArray *out = g_byte_array_new();

	put_string(out, TRACING_MAGIC "0.6", 1);
	put_u8(out, G_BYTE_ORDER == G_BIG_ENDIAN);
	put_u8(out, sizeof(long));
	put_u32(out, ASSUMED_PAGE_SIZE);
	put_string(out, "header_page", 1);
	put_text(out, page_layout);
	put_string(out, "header_event", 1);
	put_text(out, "");
	put_u32(out, 0); /* ftrace's own formats */
	put_u32(out, 1); /* systems */
	put_string(out, "tracepoint", 1);
	put_u32(out, count);
	put_bytes(out, formats->data, formats->len);
	put_u32(out, 0); /* kallsyms */
	put_u32(out, 0); /* printk formats */
	put_u64(out, 0); /* command names */
	header_set_feature(header, FEATURE_TRACING_DATA, g_byte_array_free_to_bytes(out));
	return true;
}

uint32_t lost_features_count_cpus(const struct record *index)
{
	enum {
		ID,
		DESCRIPTOR,
		CPU,
		THREAD,
		ENTRY_WORDS
	};
	struct cursor body = record_body(index);
	struct words entries = cursor_words(&body, cursor_u64(&body) * ENTRY_WORDS);
	uint32_t count = 0;

	for (size_t at = CPU; at < entries.count; at += ENTRY_WORDS)
		count = MAX(count, (uint32_t)words_at(entries, at) + 1);
	return count;
}

/* hiperf writes one text where perf has a list. */
static void mend_command_line(struct header *header)
{
	struct cursor list = header_feature(header, FEATURE_CMDLINE);
	G_GNUC_UNUSED g_auto(GStrv) words = feature_read_strings(&list);

	if (!header->features[FEATURE_CMDLINE] || !list.overrun)
		return;

	GByteArray *payload = g_byte_array_new();

	feature_put_strings(payload, (const char *[]){ header_string(header, FEATURE_CMDLINE), NULL });
	header_set_feature(header, FEATURE_CMDLINE, g_byte_array_free_to_bytes(payload));
}

void lost_features_mend(struct header *header, uint32_t cpu_count)
{
	struct cursor counts = header_feature(header, FEATURE_NRCPUS);
	uint32_t available = cursor_u32(&counts), online = cursor_u32(&counts) ?: cpu_count;
	const uint32_t mended[] = { MAX(MAX(available, online), cpu_count), online };

	if (online > available)
		header_set_feature(header, FEATURE_NRCPUS, g_bytes_new(mended, sizeof(mended)));
	for (enum feature feature = FEATURE_HOSTNAME; feature <= FEATURE_CPUID; feature++)
		if (header->features[feature] && !g_bytes_get_size(header->features[feature]))
			header_set_string(header, feature, "");
	mend_command_line(header);
}
