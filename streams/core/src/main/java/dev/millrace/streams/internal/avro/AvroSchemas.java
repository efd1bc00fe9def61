package dev.millrace.streams.internal.avro;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.avro.JsonProperties;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Parses schemas, and matches a writer's with a reader's as the specification says. */
public final class AvroSchemas {
    private static final Map<Schema.Type, Set<Schema.Type>> PROMOTIONS = Map.of(
            Schema.Type.INT, Set.of(Schema.Type.LONG, Schema.Type.FLOAT, Schema.Type.DOUBLE),
            Schema.Type.LONG, Set.of(Schema.Type.FLOAT, Schema.Type.DOUBLE),
            Schema.Type.FLOAT, Set.of(Schema.Type.DOUBLE),
            Schema.Type.STRING, Set.of(Schema.Type.BYTES),
            Schema.Type.BYTES, Set.of(Schema.Type.STRING));

    private AvroSchemas() {}

    /** Takes the names and defaults that the specification forbids and registries accept. {@code references} are the schemas that it uses, each after those that it uses itself. */
    public static Schema parse(String json, List<String> references) {
        Schema schema;
        try {
            Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false);
            references.forEach(parser::parse);
            schema = parser.parse(json);
        } catch (RuntimeException | StackOverflowError e) {
            throw new IllegalArgumentException("This is not an Avro schema: " + e.getMessage(), e);
        }
        // A topic with several kinds of event has a union of them.
        if (!branches(schema).stream().allMatch(branch -> branch.getType() == Schema.Type.RECORD)) {
            throw new IllegalArgumentException("An Avro schema for rows must be a record, got " + schema.getType());
        }
        return schema;
    }

    public static List<Schema> branches(Schema schema) {
        return schema.isUnion() ? schema.getTypes() : List.of(schema);
    }

    /** Returns what a branch of a writer's union is read as. Where that has several records, only their names tell which is which. */
    static Schema forBranch(Schema branch, Schema union, Schema reader) {
        boolean needsName = branch.getType() == Schema.Type.RECORD
                && union.getTypes().stream()
                                .filter(other -> other.getType() == Schema.Type.RECORD)
                                .count()
                        > 1;
        return needsName && branches(reader).stream().noneMatch(other -> hasNameOf(other, branch))
                ? Schema.createUnion()
                : reader;
    }

    /** Returns what a value that is no union is read as, or null if the reader has no place for it. */
    static @Nullable Schema match(Schema writer, Schema reader) {
        return branches(reader).stream()
                .filter(branch -> branch.getType() == writer.getType())
                .min(Comparator.comparing(branch -> !hasNameOf(branch, writer)))
                .filter(branch ->
                        writer.getType() != Schema.Type.FIXED || branch.getFixedSize() == writer.getFixedSize())
                .or(() -> branches(reader).stream()
                        .filter(branch -> PROMOTIONS
                                .getOrDefault(writer.getType(), Set.of())
                                .contains(branch.getType()))
                        .findFirst())
                .orElse(null);
    }

    /** Whether a reader's schema is a version of the writer's. */
    public static boolean hasNameOf(Schema reader, Schema writer) {
        return reader.isUnion()
                || writer.isUnion()
                || reader.getName().equals(writer.getName())
                || (reader.getType() == Schema.Type.RECORD
                        && reader.getAliases().stream()
                                .anyMatch(alias -> ("." + alias).endsWith("." + writer.getName())));
    }

    /** Returns the field of the reader's record that takes one of the writer's, or null. A writer that is newer than the reader has the alias itself. */
    static Schema.@Nullable Field fieldFor(Schema.Field written, Schema writer, Schema reader) {
        Schema.Field same = reader.getField(written.name());
        return same != null
                ? same
                : reader.getFields().stream()
                        .filter(field -> writer.getField(field.name()) == null
                                && (field.aliases().contains(written.name())
                                        || written.aliases().contains(field.name())))
                        .findFirst()
                        .orElse(null);
    }

    /** Returns a field's default as Avro writes it, or null if it has none, or one that is not of its type. */
    static byte @Nullable [] defaultOf(Schema.Field field) {
        try {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            GenericData plain = new GenericData();
            new GenericDatumWriter<>(field.schema(), plain)
                    .write(plain.getDefaultValue(field), EncoderFactory.get().directBinaryEncoder(bytes, null));
            return bytes.toByteArray();
        } catch (IOException | RuntimeException e) {
            return null;
        }
    }

    /** Returns what records of one schema would lose, or lack, if they were read as another. */
    public static Optional<String> lossIn(Schema writer, Schema reader) {
        return differences(
                        writer,
                        reader,
                        (own, other) -> other == null ? "the field \"" + own.name() + "\" is gone" : null,
                        false,
                        new HashSet<>())
                .findFirst();
    }

    /** Returns how the rows of two schemas would disagree if each were read by its own: in the name, the unit or the default of a field. */
    public static Optional<String> disagreement(Schema one, Schema another) {
        BiFunction<Schema.Field, Schema.@Nullable Field, @Nullable String> problem = (own, other) -> {
            if (other == null) {
                return own.hasDefaultValue() && !JsonProperties.NULL_VALUE.equals(own.defaultVal())
                        ? "only one has the field \"" + own.name() + "\", which has a default"
                        : null;
            }
            return !own.name().equals(other.name())
                    ? "the field \"" + own.name() + "\" is also called \"" + other.name() + '"'
                    : AvroMeaning.countsAlike(own.schema(), other.schema())
                            ? null
                            : "the field \"" + own.name() + "\" has two logical types";
        };
        return Stream.concat(
                        differences(one, another, problem, true, new HashSet<>()),
                        differences(another, one, problem, true, new HashSet<>()))
                .findFirst();
    }

    private static Stream<String> differences(
            Schema writer,
            Schema reader,
            BiFunction<Schema.Field, Schema.@Nullable Field, @Nullable String> problem,
            boolean onlyVersions,
            Set<String> seen) {
        List<String> found = new ArrayList<>();
        for (Schema written : branches(writer)) {
            Schema read = match(written, writer.isUnion() ? forBranch(written, writer, reader) : reader);
            if (read == null || !holdsAll(written, read)) {
                if (!onlyVersions) {
                    found.add(written.getName() + " cannot be read as " + reader.getName());
                }
            } else if (written.getType() == Schema.Type.RECORD
                    && seen.add(written.getFullName())
                    && (!onlyVersions || hasNameOf(read, written))) {
                for (Schema.Field field : written.getFields()) {
                    Schema.Field other = fieldFor(field, written, read);
                    Optional.ofNullable(problem.apply(field, other)).ifPresent(found::add);
                    if (other != null) {
                        differences(field.schema(), other.schema(), problem, onlyVersions, seen)
                                .forEach(found::add);
                    }
                }
            } else if (written.getType() == Schema.Type.ARRAY || written.getType() == Schema.Type.MAP) {
                differences(itemsOf(written), itemsOf(read), problem, onlyVersions, seen)
                        .forEach(found::add);
            }
        }
        return found.stream();
    }

    private static boolean holdsAll(Schema written, Schema read) {
        return switch (written.getType()) {
            case ENUM -> read.getEnumSymbols().containsAll(written.getEnumSymbols());
            case INT -> read.getType() != Schema.Type.FLOAT;
            case LONG -> read.getType() == Schema.Type.LONG;
            default -> true;
        };
    }

    static Schema itemsOf(Schema collection) {
        return collection.getType() == Schema.Type.MAP ? collection.getValueType() : collection.getElementType();
    }
}
