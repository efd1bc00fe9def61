package dev.millrace.outside;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.util.List;
import java.util.Map;

/** Files that hold nothing but big-endian doubles. */
public final class DoublesFormat implements TableFormat, TableFormat.Table {
    private static final int ROWS_IN_BLOCK = 8192;

    @Override
    public boolean recognizes(String fileName) {
        return fileName.endsWith(".f64");
    }

    @Override
    public Table inspect(List<InputFile> files) throws IOException {
        for (InputFile file : files) {
            if (file.size() % Double.BYTES != 0) {
                throw new IOException(file.name() + " ends in the middle of a number");
            }
        }
        return this;
    }

    @Override
    public Schema schema() {
        return Schema.of("value", ColumnType.FLOAT64);
    }

    @Override
    public SplitInfo describe(InputFile file, SplitInfo known) {
        return known.withRows(file.size() / Double.BYTES).seekable();
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to) throws IOException {
        SeekableByteChannel channel = file.open().position(from * Double.BYTES);
        return new SplitReader<>() {
            @Override
            public Block<Row> next() throws IOException {
                long first = channel.position() / Double.BYTES;
                double[] values =
                        new double[(int) Math.min(ROWS_IN_BLOCK, Math.min(to, file.size() / Double.BYTES) - first)];
                ByteBuffer.wrap(Channels.newInputStream(channel).readNBytes(values.length * Double.BYTES))
                        .asDoubleBuffer()
                        .get(values);
                return values.length == 0 ? null : Block.of(first, Rows.of(Map.of("value", values)));
            }

            @Override
            public void close() throws IOException {
                channel.close();
            }
        };
    }
}
