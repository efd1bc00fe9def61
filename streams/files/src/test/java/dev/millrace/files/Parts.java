package dev.millrace.files;

import dev.millrace.rows.Row;
import dev.millrace.rows.Split;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.sources.Decoding;
import java.util.ArrayList;
import java.util.List;

/** Reads a part of a source's first file, as the driver would. */
final class Parts {
    private Parts() {}

    static List<Row> read(FileSource source, long from, long to) throws Exception {
        SplitSource<Row> files = source.splitSource();
        List<Row> rows = new ArrayList<>();
        try (SplitReader<Row> reader = files.open(files.measure(files.splits().get(0)), from, to)) {
            for (Block<Row> block = reader.next(); block != null; block = reader.next()) {
                Decoding<Row> decoding = new Decoding<>(false, record -> record);
                decoding.add(
                        Split.INDEXED,
                        Math.max(from, block.from()),
                        Math.max(from, Math.min(to, block.to())),
                        null,
                        block);
                rows.addAll(Chunks.orThrow(decoding.chunk()).values());
            }
        }
        return rows;
    }
}
