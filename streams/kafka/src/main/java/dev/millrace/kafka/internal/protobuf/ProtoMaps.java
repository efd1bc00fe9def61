package dev.millrace.kafka.internal.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads a message as a map of plain Java values, by Protobuf's own parser. This decides what {@link ProtoColumns} must give. */
public final class ProtoMaps {
    static final String TIMESTAMP = "google.protobuf.Timestamp";
    private static final String DECIMAL = "confluent.type.Decimal";
    private static final String DATE = "google.type.Date";

    private ProtoMaps() {}

    /** {@code used} names the only fields that are wanted, or is null. {@code unvouched} says that no registry has said that this is its type. */
    public static Map<String, @Nullable Object> read(
            Descriptor type, byte[] bytes, int from, int to, @Nullable Set<String> used, boolean unvouched)
            throws IOException {
        Message message = DynamicMessage.newBuilder(type)
                .mergeFrom(bytes, from, to - from)
                .buildPartial();
        if (unvouched
                && message.getAllFields().isEmpty()
                && !message.getUnknownFields().isEmpty()) {
            throw new DataException("none of the value's fields is one of " + type.getFullName()
                    + "; check the topic, and the type of message");
        }
        return mapOf(message, used);
    }

    private static Map<String, @Nullable Object> mapOf(Message message, @Nullable Set<String> used) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
            if (used != null && !used.contains(field.getName())) {
                continue;
            }
            if (message.getUnknownFields().hasField(field.getNumber())) {
                throw new DataException("the field " + Shown.quoted(field.getName())
                        + " was written as another type; the value has another schema");
            }
            values.put(
                    field.getName(),
                    field.isRepeated()
                            ? ((List<?>) message.getField(field))
                                    .stream().map(item -> plain(field, item)).toList()
                            : isMissingIfUnset(field) && !message.hasField(field)
                                    ? null
                                    : plain(field, message.getField(field)));
        }
        return values;
    }

    /** Any other field that is not written has its default, such as 0. */
    static boolean isMissingIfUnset(FieldDescriptor field) {
        return field.hasPresence()
                && !field.hasDefaultValue()
                && (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
                        || !field.getContainingType().getOptions().getMapEntry());
    }

    static boolean isWrapper(Descriptor type) {
        return type.getFile().getName().equals("google/protobuf/wrappers.proto");
    }

    /** Whether a message stands for one value, of a kind that is made as an object. */
    static boolean isObject(Descriptor type) {
        return type.getFullName().equals(DECIMAL) || type.getFullName().equals(DATE);
    }

    static Object plain(FieldDescriptor field, Object value) {
        return switch (field.getType()) {
            case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) value);
            case UINT64, FIXED64 -> (Long) value >= 0 ? value : new BigInteger(Long.toUnsignedString((Long) value));
            case BYTES -> ((ByteString) value).toByteArray();
            case ENUM -> nameOf(field, ((EnumValueDescriptor) value).getNumber());
            case MESSAGE, GROUP -> plain((Message) value);
            default -> value;
        };
    }

    /** A constant that the schema lacks goes by its number. */
    private static String nameOf(FieldDescriptor field, int number) {
        EnumValueDescriptor known = field.getEnumType().findValueByNumber(number);
        return known == null ? Integer.toString(number) : known.getName();
    }

    static Object plain(Message message) {
        Descriptor type = message.getDescriptorForType();
        IntFunction<Object> part = number -> message.getField(type.findFieldByNumber(number));
        try {
            return switch (type.getFullName()) {
                case TIMESTAMP -> Instant.ofEpochSecond((Long) part.apply(1), (Integer) part.apply(2));
                case DATE -> LocalDate.of((Integer) part.apply(1), (Integer) part.apply(2), (Integer) part.apply(3));
                case DECIMAL ->
                    new BigDecimal(new BigInteger(((ByteString) part.apply(1)).toByteArray()), (Integer) part.apply(3));
                default -> isWrapper(type) ? plain(type.findFieldByNumber(1), part.apply(1)) : mapOf(message, null);
            };
        } catch (DateTimeException | ArithmeticException | NumberFormatException e) {
            throw new DataException("a " + type.getFullName() + " is not valid: " + e.getMessage(), e);
        }
    }
}
