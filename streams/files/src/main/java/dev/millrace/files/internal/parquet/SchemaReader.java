package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.FileOptions;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;

/** Makes {@link Node}s of a footer's schema, with the older ways of writing lists and maps. */
final class SchemaReader {
    private final Iterator<SchemaElement> elements;
    private final FileOptions options;
    private int leaves;

    /** A part of the schema as it is written. */
    private record Element(SchemaElement own, List<Element> children, int leafNumber) {
        boolean is(ConvertedType type) {
            return own.getConverted_type() == type
                    || (own.isSetLogicalType()
                            && (type == ConvertedType.LIST
                                    ? own.getLogicalType().isSetLIST()
                                    : own.getLogicalType().isSetMAP()));
        }

        boolean isRepeated() {
            return own.getRepetition_type() == FieldRepetitionType.REPEATED;
        }
    }

    /** The top-level column that a node is part of, and the levels of what encloses it. */
    private record Context(String column, String path, int definition, int repetition) {
        Context in(Element element) {
            return new Context(
                    column, path.isEmpty() ? column : path + "." + element.own.getName(), definition, repetition);
        }

        Context deeper(int repeats) {
            return new Context(column, path, definition + 1, repetition + repeats);
        }
    }

    private SchemaReader(List<SchemaElement> schema, FileOptions options) {
        elements = schema.iterator();
        this.options = options;
    }

    /** Returns the file's columns by name. */
    static Map<String, Node> columnsOf(ParquetFooter footer, FileOptions options) {
        SchemaReader reader = new SchemaReader(footer.schema(), options);
        Map<String, Node> columns = new LinkedHashMap<>();
        for (Element column : reader.next(0).children) {
            String name = column.own.getName();
            if (columns.put(name, reader.field(column, new Context(name, "", 0, 0))) != null) {
                throw new DataException("it has two columns of one name, " + Shown.quoted(name));
            }
        }
        if (footer.groups().stream().anyMatch(group -> group.chunks().size() != reader.leaves)) {
            throw new DataException("a row group has other columns than the schema");
        }
        return columns;
    }

    /** The elements are in depth-first order, each with its number of children. A list takes two levels. */
    private Element next(int depth) {
        if (depth > 2 * Limits.MAX_DEPTH) {
            throw new DataException("a column nests more than " + Limits.MAX_DEPTH + " levels deep");
        }
        if (!elements.hasNext()) {
            throw new DataException("its schema is cut short");
        }
        SchemaElement own = elements.next();
        List<Element> children = new ArrayList<>();
        while (children.size() < own.getNum_children()) {
            children.add(next(depth + 1));
        }
        if (depth > 0 && children.isEmpty() && !own.isSetType()) {
            throw new DataException("the struct " + Shown.quoted(own.getName()) + " has no field");
        }
        return new Element(own, children, children.isEmpty() && depth > 0 ? leaves++ : -1);
    }

    private Node field(Element element, Context outer) {
        Context context = outer.in(element);
        if (element.isRepeated()) {
            return new Node.Items(context.definition, context.repetition + 1, value(element, context.deeper(1)));
        }
        return value(
                element,
                element.own.getRepetition_type() == FieldRepetitionType.OPTIONAL ? context.deeper(0) : context);
    }

    /** Leaves out whether the element is optional or repeated, which the context has. */
    private Node value(Element element, Context context) {
        if (element.children.isEmpty()) {
            ColumnType declared =
                    options.types().has(context.column) ? options.types().type(context.column) : ColumnType.NULL;
            boolean nested = context.repetition > 0 || !context.path.equals(context.column);
            Conversion conversion = options.reads(context.column)
                    ? new Conversions(element.own, context.column, declared, nested).conversion()
                    : new Conversion(ColumnType.NULL, values -> values);
            return new Node.Leaf(
                    element.leafNumber, context.path, element.own, context.definition, context.repetition, conversion);
        }
        Element repeated = element.children.get(0);
        boolean isMap = element.is(ConvertedType.MAP) || element.own.getConverted_type() == ConvertedType.MAP_KEY_VALUE;
        if (element.children.size() != 1 || !repeated.isRepeated() || !(isMap || element.is(ConvertedType.LIST))) {
            return struct(element, context, List.of());
        }
        Context inside = context.deeper(1);
        String name = repeated.own.getName();
        boolean wrapsItem = repeated.children.size() == 1
                && !repeated.children.get(0).isRepeated()
                && !name.equals("array")
                && !name.equals(element.own.getName() + "_tuple");
        return new Node.Items(
                context.definition,
                inside.repetition,
                isMap && repeated.children.size() > 1
                        ? struct(repeated, inside, List.of("key", "value"))
                        : wrapsItem ? field(repeated.children.get(0), inside) : value(repeated, inside));
    }

    private Node struct(Element element, Context context, List<String> firstNames) {
        Map<String, Node> fields = new LinkedHashMap<>();
        for (Element child : element.children) {
            String name = fields.size() < firstNames.size() ? firstNames.get(fields.size()) : child.own.getName();
            if (fields.put(name, field(child, context)) != null && options.reads(context.column)) {
                throw new DataException(
                        "column \"" + context.column + "\" has two fields of one name; leave it out with columns(...)");
            }
        }
        return new Node.Struct(context.definition, fields);
    }
}
