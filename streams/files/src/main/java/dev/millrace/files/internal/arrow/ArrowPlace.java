package dev.millrace.files.internal.arrow;

import java.util.List;
import java.util.Objects;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Type;
import org.apache.arrow.flatbuf.Union;
import org.apache.arrow.flatbuf.UnionMode;

/** Where a field is in a batch: the number of its node, and those of its buffers. A field with a dictionary has only codes there. */
record ArrowPlace(ArrowField field, boolean isCoded, int node, int buffer, int buffers, List<ArrowPlace> children) {
    /** Nodes and buffers are numbered depth first. */
    static final class Counter {
        private final RecordBatch batch;
        private int nodes;
        private int buffers;
        private int views;

        Counter(RecordBatch batch) {
            this.batch = batch;
        }

        ArrowPlace next(ArrowField field) {
            return next(field, field.stored().dictionary() != null);
        }

        ArrowPlace next(ArrowField field, boolean isCoded) {
            int node = Objects.checkIndex(nodes++, batch.nodesLength());
            int first = buffers;
            int own = isCoded ? 2 : buffersOf(field);
            buffers += own;
            return new ArrowPlace(
                    field,
                    isCoded,
                    node,
                    first,
                    own,
                    isCoded
                            ? List.of()
                            : field.children().stream().map(this::next).toList());
        }

        private int buffersOf(ArrowField field) {
            return switch (field.kind()) {
                case Type.Null, Type.RunEndEncoded -> 0;
                case Type.Struct_, Type.FixedSizeList -> 1;
                case Type.Union -> field.as(new Union()).mode() == UnionMode.Dense ? 2 : 1;
                case Type.Utf8, Type.LargeUtf8, Type.Binary, Type.LargeBinary, Type.ListView, Type.LargeListView -> 3;
                case Type.Utf8View, Type.BinaryView ->
                    2 + (int) Objects.checkIndex(batch.variadicBufferCounts(views++), batch.buffersLength());
                default -> 2;
            };
        }
    }
}
