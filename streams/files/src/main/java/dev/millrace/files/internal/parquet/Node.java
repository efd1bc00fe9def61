package dev.millrace.files.internal.parquet;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.parquet.format.SchemaElement;

/**
 * A column of a Parquet file, or a part of one. Only leaves are stored. Each of their entries has a definition level, which says how much
 * of its path is present, and a repetition level, which says in which list it is the next item.
 */
sealed interface Node {
    ColumnType type();

    /** Returns the definition level from which this is not null. */
    int present();

    Stream<Leaf> leaves();

    /** {@code number} is its place among the file's leaves. */
    record Leaf(int number, String path, SchemaElement element, int present, int maxRepetition, Conversion conversion)
            implements Node {
        @Override
        public ColumnType type() {
            return conversion.type();
        }

        @Override
        public Stream<Leaf> leaves() {
            return Stream.of(this);
        }

        Leaf unconverted() {
            ElementType numbers = Plain.elementOf(this);
            return new Leaf(
                    number,
                    path,
                    element,
                    present,
                    maxRepetition,
                    Conversion.asItIs(numbers == null ? ColumnType.OBJECT : ColumnType.dense(numbers)));
        }
    }

    /** An item is there from the definition level after {@code present}. */
    record Items(int present, int repetition, Node item) implements Node {
        @Override
        public ColumnType type() {
            return new ColumnType.ListOf(item.type());
        }

        @Override
        public Stream<Leaf> leaves() {
            return item.leaves();
        }
    }

    record Struct(int present, Map<String, Node> fields) implements Node {
        @Override
        public ColumnType.Struct type() {
            Map<String, ColumnType> types = new LinkedHashMap<>();
            fields.forEach((name, field) -> types.put(name, field.type()));
            return new ColumnType.Struct(Schema.of(types));
        }

        @Override
        public Stream<Leaf> leaves() {
            return fields.values().stream().flatMap(Node::leaves);
        }
    }
}
