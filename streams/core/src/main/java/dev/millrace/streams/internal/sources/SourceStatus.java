package dev.millrace.streams.internal.sources;

import dev.millrace.streams.SourceReader;
import java.util.OptionalLong;

/**
 * What an open source can say about itself.
 *
 * @param waitingFor what it is that does not come, if nothing does
 * @param lag the offsets that exist and are not settled
 * @param tombstones the records with no value that it has passed over
 */
public record SourceStatus(String waitingFor, OptionalLong lag, long tombstones) {
    /** A reader that has a status. Any thread may ask, also after closing, and it must not block. */
    public interface Reporter {
        SourceStatus status();
    }

    public static SourceStatus of(SourceReader<?> reader) {
        return reader instanceof Reporter reporter
                ? reporter.status()
                : new SourceStatus("the source", OptionalLong.empty(), 0);
    }
}
