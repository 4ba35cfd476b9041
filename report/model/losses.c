#include "report/model/losses.h"

#define LOST_TO_FILTER (1 << 15) /* in the misc bits: a BPF filter dropped them, as it was asked to */

void losses_add(struct losses *total, const struct losses *more)
{
	total->samples += more->samples;
	total->lost_records += more->lost_records;
	total->lost_samples += more->lost_samples;
	total->throttles += more->throttles;
	total->throttled_ns += more->throttled_ns;
}

void loss_counter_deinit(struct loss_counter *counter)
{
	id_map_deinit_full(&counter->throttled_since, g_free);
}

static void apply_throttle(struct loss_counter *counter, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t time = cursor_u64(&body);

	cursor_u64(&body);

	uint64_t stream_id = cursor_u64(&body);
	g_autofree uint64_t *since = id_map_get(&counter->throttled_since, stream_id);

	id_map_remove(&counter->throttled_since, stream_id);
	if (record->type == PERF_RECORD_THROTTLE) {
		counter->losses.throttles++;
		id_map_set(&counter->throttled_since, stream_id, g_memdup2(&time, sizeof(time)));
	} else if (since && time > *since) {
		counter->losses.throttled_ns += time - *since;
	}
}

void loss_counter_apply(struct loss_counter *counter, const struct record *record)
{
	struct lost_record lost;

	if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		apply_throttle(counter, record);
	else if (record->type == PERF_RECORD_LOST && lost_decode(record, &lost))
		counter->losses.lost_records += lost.count;
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & LOST_TO_FILTER) &&
		 lost_decode(record, &lost))
		counter->losses.lost_samples += lost.count;
}
