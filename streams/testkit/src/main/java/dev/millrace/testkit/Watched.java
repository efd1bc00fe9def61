package dev.millrace.testkit;

import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A source that counts its open readers. */
final class Watched<T> implements SplitSource<T> {
    final AtomicInteger open = new AtomicInteger();
    private final SplitSource<T> source;

    Watched(SplitSource<T> source) {
        this.source = source;
    }

    @Override
    public SplitReader<T> open(SplitInfo split, long from, long to) throws Exception {
        SplitReader<T> reader = source.open(split, from, to);
        open.incrementAndGet();
        return new SplitReader<>() {
            @Override
            public @Nullable Block<T> next() throws Exception {
                return reader.next();
            }

            @Override
            public void close() throws Exception {
                reader.close();
                open.decrementAndGet();
            }
        };
    }

    @Override
    public List<SplitInfo> splits() {
        return source.splits();
    }

    @Override
    public Optional<Schema> schema() {
        return source.schema();
    }

    @Override
    public SplitInfo measure(SplitInfo split) throws Exception {
        return source.measure(split);
    }

    @Override
    public boolean keepsSplitsWhole() {
        return source.keepsSplitsWhole();
    }

    @Override
    public long bytesInRow() {
        return source.bytesInRow();
    }

    @Override
    public long bytesToOpen() {
        return source.bytesToOpen();
    }

    @Override
    public String toString() {
        return source.toString();
    }

    @Override
    public boolean numbersRows() {
        return source.numbersRows();
    }
}
