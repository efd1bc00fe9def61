package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One file of a table.
 *
 * @param columns those that are read from it
 * @param constants what its folders add
 * @param rowsBegun see {@link Pages.Source}
 */
record ParquetFile(
        DataFile file,
        List<ParquetFooter.Group> groups,
        Map<String, Node> columns,
        Map<String, @Nullable Object> constants,
        Map<Long, Integer> rowsBegun) {
    /** What writers usually allow a page and a dictionary together. */
    private static final long OPEN_BYTES_OF_A_LEAF = 2 << 20;

    ParquetFile narrowedTo(Schema wanted) {
        Map<String, Node> kept = new LinkedHashMap<>(columns);
        kept.keySet().removeIf(name -> !wanted.has(name));
        return new ParquetFile(file, groups, kept, constants, rowsBegun);
    }

    long rows() {
        return groups.stream().mapToLong(ParquetFooter.Group::rows).sum();
    }

    Stream<Node.Leaf> leaves() {
        return columns.values().stream().flatMap(Node::leaves);
    }

    List<ParquetFooter.ColumnChunk> chunksOf(List<ParquetFooter.Group> some) {
        return some.stream()
                .flatMap(group -> leaves().map(leaf -> group.chunks().get(leaf.number())))
                .toList();
    }

    /** Returns about how large a group's rows are once they are decoded. */
    long bytesOf(ParquetFooter.Group group) {
        return leaves().mapToLong(leaf -> {
                    ParquetFooter.ColumnChunk chunk = group.chunks().get(leaf.number());
                    ColumnType.Dense layout = leaf.type().layout();
                    return layout != null
                            ? chunk.values() * layout.element().bytes()
                            : chunk.uncompressedBytes() + chunk.values() * Long.BYTES;
                })
                .sum();
    }

    /** Returns about how much a reader holds beside its block. */
    long bytesToOpen() {
        return groups.stream().mapToLong(this::bytesToOpen).max().orElse(0);
    }

    long bytesToOpen(ParquetFooter.Group group) {
        return leaves().mapToLong(leaf -> Math.min(
                        OPEN_BYTES_OF_A_LEAF, group.chunks().get(leaf.number()).uncompressedBytes()))
                .sum();
    }

    static SourceException failure(DataFile file, Exception cause) {
        return cause instanceof SourceException known
                ? known
                : new SourceException("Cannot read " + file.path() + " as Parquet: " + reasonOf(cause), cause);
    }

    static String reasonOf(Exception failure) {
        if (failure instanceof DataException) {
            return String.valueOf(failure.getMessage());
        }
        // Thrift's own words are about sockets.
        return failure instanceof IOException
                        && String.valueOf(failure.getMessage()).startsWith("can not read class")
                ? "its footer or a page's header is damaged"
                : "it is damaged, or cannot be read: " + failure;
    }
}
