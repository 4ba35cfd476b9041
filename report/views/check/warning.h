/* The one line that a view says on standard error when something that `rep check` would report distorts its profile. */
#pragma once

#include "report/model/profile.h"

/** Call it once the view is written. It is silent with -q. */
void warn_if_distorted(const struct profile *profile);

/** The text of that line, or NULL. @old is what the view compares @profile with, or NULL. */
char *distortion_warning(const struct profile *profile, const struct profile *old);

/** For a view that got no sample at all. */
void say_why_empty(const struct inputs *inputs, const struct locations *locations, const struct losses *losses);

/** For a view that streams samples and has no profile: what the findings are drawn from. */
struct evidence;

/** Both arguments must outlive it. */
struct evidence *evidence_create(struct inputs *inputs, struct locations *locations);
void evidence_destroy(struct evidence *evidence);
DEFINE_OWNED(evidence)

/** @item must be a sample. */
void evidence_add_sample(struct evidence *evidence, const struct stream_item *item);

void warn_if_stream_distorted(struct evidence *evidence, const struct losses *losses);
