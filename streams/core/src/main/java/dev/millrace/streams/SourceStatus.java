package dev.millrace.streams;

import dev.millrace.Internal;
import java.util.OptionalLong;

/**
 * What an open source can say about itself.
 *
 * @param waitingFor what it is that does not come, if nothing does
 * @param lag the offsets that exist and are not settled
 * @param tombstones the records with no value that it has passed over
 */
@Internal
public record SourceStatus(String waitingFor, OptionalLong lag, long tombstones) {
    public static final SourceStatus UNKNOWN = new SourceStatus("the source", OptionalLong.empty(), 0);
}
