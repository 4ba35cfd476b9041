#include "common/unwind/rehearsal.h"

void rehearse_joins(struct unwinder *unwinder, struct reader *reader, struct object_table *objects)
{
	OWNED(machine) machine = machine_create(objects, reader_header(reader));
	struct sample sample = { 0 };

	unwinder_set_rehearsing(unwinder, true);
	for (const struct record *record; (record = reader_next(reader));) {
		if (record->type != PERF_RECORD_SAMPLE)
			machine_apply(machine, record);
		else if (sample_decode(record, &sample))
			unwinder_unwind(unwinder, &sample, machine_thread(machine, sample.pid, sample.tid));
	}
	unwinder_set_rehearsing(unwinder, false);
}
