package dev.millrace.kafka.internal.protobuf;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes descriptors of {@code .proto} text, which is how a registry holds a schema. Wire parses it. Options other than defaults change no value, and are left out. */
public final class ProtoText {
    /** Confluent's registry lets a schema import these with no reference. Only their fields' numbers and types matter. */
    private static final Map<String, String> UNDERSTOOD = Map.of(
            "confluent/type/decimal.proto",
                    "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }",
            "google/type/date.proto",
                    "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }",
            "google/type/timeofday.proto",
                    "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
            "google/type/latlng.proto",
                    "package google.type; message LatLng { double latitude = 1; double longitude = 2; }",
            "google/type/money.proto",
                    "package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }");

    private static final Pattern MAP = Pattern.compile("map<\\s*(\\S+)\\s*,\\s*(\\S+)\\s*>");
    private static final Pattern SCALAR =
            Pattern.compile("double|float|bool|string|bytes|[su]?int(32|64)|s?fixed(32|64)");

    private ProtoText() {}

    /** {@code references} are the texts of its imports by name, each after those that it imports itself. */
    public static FileDescriptor parse(String text, Map<String, String> references) {
        List<FileDescriptorProto> files = new ArrayList<>();
        UNDERSTOOD.forEach((name, own) -> files.add(file(name, "syntax = \"proto3\"; " + own)));
        references.forEach((name, own) -> files.add(file(name, own)));
        files.add(file("schema.proto", text));
        return ProtoFiles.link(files).get(files.size() - 1);
    }

    private static FileDescriptorProto file(String name, String text) {
        ProtoFileElement parsed;
        try {
            parsed = ProtoParser.Companion.parse(Location.get(name), text);
        } catch (RuntimeException | StackOverflowError e) {
            throw new IllegalArgumentException("This is not a Protobuf schema: " + e.getMessage(), e);
        }
        boolean proto3 = parsed.getSyntax() == Syntax.PROTO_3;
        FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder()
                .setName(name)
                .setPackage(requireNonNullElse(parsed.getPackageName(), ""))
                .setSyntax(proto3 ? "proto3" : "proto2")
                .addAllDependency(parsed.getPublicImports())
                .addAllDependency(parsed.getImports());
        IntStream.range(0, parsed.getPublicImports().size()).forEach(file::addPublicDependency);
        addTypes(parsed.getTypes(), proto3, file::addMessageType, file::addEnumType);
        return file.build();
    }

    private static void addTypes(
            List<TypeElement> types,
            boolean proto3,
            Consumer<DescriptorProto> messages,
            Consumer<EnumDescriptorProto> enums) {
        for (TypeElement type : types) {
            if (type instanceof EnumElement choices) {
                EnumDescriptorProto.Builder made =
                        EnumDescriptorProto.newBuilder().setName(type.getName());
                choices.getConstants()
                        .forEach(constant -> made.addValueBuilder()
                                .setName(constant.getName())
                                .setNumber(constant.getTag()));
                enums.accept(made.build());
            } else {
                messages.accept(message((MessageElement) type, proto3));
            }
        }
    }

    private static DescriptorProto message(MessageElement parsed, boolean proto3) {
        if (!parsed.getGroups().isEmpty()) {
            throw new IllegalArgumentException(
                    parsed.getName() + " has a group, which is read only from a descriptor set or a generated class");
        }
        DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(parsed.getName());
        addTypes(parsed.getNestedTypes(), proto3, message::addNestedType, message::addEnumType);
        for (OneOfElement choice : parsed.getOneOfs()) {
            choice.getFields().forEach(field -> addField(message, field).setOneofIndex(message.getOneofDeclCount()));
            message.addOneofDeclBuilder().setName(choice.getName());
        }
        for (FieldElement field : parsed.getFields()) {
            FieldDescriptorProto.Builder added = addField(message, field);
            // This is how protoc gives such a field its presence.
            if (proto3 && field.getLabel() == Field.Label.OPTIONAL) {
                added.setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
                message.addOneofDeclBuilder().setName("_" + field.getName());
            }
        }
        return message.build();
    }

    private static FieldDescriptorProto.Builder addField(DescriptorProto.Builder message, FieldElement parsed) {
        Matcher map = MAP.matcher(parsed.getType());
        String type = map.matches() ? "Entry_" + parsed.getName() : parsed.getType();
        if (map.matches()) {
            DescriptorProto.Builder entry = message.addNestedTypeBuilder().setName(type);
            entry.getOptionsBuilder().setMapEntry(true);
            addField(entry, "key", 1, map.group(1));
            addField(entry, "value", 2, map.group(2));
        }
        FieldDescriptorProto.Builder field = addField(message, parsed.getName(), parsed.getTag(), type);
        Optional.ofNullable(parsed.getDefaultValue()).ifPresent(field::setDefaultValue);
        return map.matches() || parsed.getLabel() == Field.Label.REPEATED
                ? field.setLabel(FieldDescriptorProto.Label.LABEL_REPEATED)
                : field;
    }

    /** Linking finds out whether a name is a message's or an enum's. */
    private static FieldDescriptorProto.Builder addField(
            DescriptorProto.Builder message, String name, int number, String type) {
        FieldDescriptorProto.Builder field = message.addFieldBuilder()
                .setName(name)
                .setNumber(number)
                .setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL);
        return SCALAR.matcher(type).matches()
                ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
                : field.setTypeName(type);
    }
}
