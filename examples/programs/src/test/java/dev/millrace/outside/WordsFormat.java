package dev.millrace.outside;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.spi.RecordFormat;
import java.util.Arrays;

/** Values that are whole numbers with spaces between them, such as the tokens of a document. */
public final class WordsFormat {
    public static final RecordFormat<long[]> TOKENS = RecordFormat.of(
            value -> Arrays.stream(UTF_8.newDecoder().decode(value).toString().split(" ", -1))
                    .mapToLong(Long::parseLong)
                    .toArray());

    private WordsFormat() {}
}
