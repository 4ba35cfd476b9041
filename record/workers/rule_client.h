/* Provides the unwinder with rules from workers, one for each set of credentials. For one thread. */
#pragma once

#include "common/unwind/rule.h"
#include "record/workers/holder.h"

struct rule_client;

/** While a worker takes its time, @is_pressed is asked whether the sample should go on without its rule. */
struct rule_client *rule_client_create(struct holder *holder, bool (*is_pressed)(void *context), void *context);
void rule_client_destroy(struct rule_client *client);

/** The context is a struct rule_client. */
rule_provider rule_client_answer;

/** End the workers that were last asked before @time_us, and with them their hold on files. Others start as needed. */
void rule_client_retire(struct rule_client *client, int64_t time_us);

/** Refer to the like objects of another table from now on. */
void rule_client_move(struct rule_client *client, struct object_table *objects);

/** For the workers that run. Later ones inherit the caller's. */
void rule_client_set_niceness(struct rule_client *client, int niceness);
