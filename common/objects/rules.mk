# Inflates debug sections about three times as fast as zlib.
REC_PACKAGES += libdeflate
REP_PACKAGES += libdeflate
