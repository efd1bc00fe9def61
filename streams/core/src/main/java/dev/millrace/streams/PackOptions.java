package dev.millrace.streams;

import java.util.List;
import java.util.stream.Stream;

/**
 * How {@code LoaderBuilder.pack} fills its rows. Immutable.
 *
 * @param wholeDocuments whether no document is cut
 * @param alongWith columns that have a value for each token, and are packed in the same places
 */
public record PackOptions(boolean wholeDocuments, List<String> alongWith) {
    /** Lays the documents end to end, and cuts them where a row is full. */
    public static final PackOptions DEFAULT = new PackOptions(false, List.of());

    public PackOptions {
        alongWith = List.copyOf(alongWith);
    }

    /** Puts each document into the open row that it fills best. One that is longer than a row is a bad record. */
    public PackOptions keepingDocumentsWhole() {
        return new PackOptions(true, alongWith);
    }

    /** Packs these columns too, such as the labels or loss mask of each token. */
    public PackOptions alongWith(String... columns) {
        return new PackOptions(
                wholeDocuments,
                Stream.concat(alongWith.stream(), Stream.of(columns)).toList());
    }
}
