package dev.millrace.gpu.internal.device;

import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one column is copied to a device. */
public final class ColumnCopy implements DeviceColumn {
    public final String name;
    public final List<String> sources;
    public final Form form;
    final @Nullable ElementType element;
    final @Nullable TimeUnit unit;
    final @Nullable Number fill;
    final boolean masked;

    public ColumnCopy(
            String name,
            List<String> sources,
            Form form,
            @Nullable ElementType element,
            @Nullable TimeUnit unit,
            @Nullable Number fill,
            boolean masked) {
        this.name = name;
        this.sources = sources;
        this.form = form;
        this.element = element;
        this.unit = unit;
        this.fill = fill;
        this.masked = masked;
    }

    public ColumnCopy(String column, Form form) {
        this(column, List.of(column), form, null, null, null, false);
    }

    @Override
    public ColumnCopy as(ElementType type) {
        refuse(form instanceof Form.Image, "as");
        return new ColumnCopy(name, sources, form, ElementTypes.held(type), unit, fill, masked);
    }

    @Override
    public ColumnCopy in(TimeUnit timeUnit) {
        refuse(!(form instanceof Form.Dense), "in");
        return new ColumnCopy(
                name, sources, form, element, new ColumnType.Timestamp(timeUnit, null).unit(), fill, masked);
    }

    @Override
    public ColumnCopy missingAs(Number value) {
        refuse(!(form instanceof Form.Dense || form instanceof Form.Stacked), "missingAs");
        return new ColumnCopy(name, sources, form, element, unit, value, masked);
    }

    @Override
    public ColumnCopy masked() {
        refuse(form instanceof Form.Coo, "masked");
        return new ColumnCopy(name, sources, form, element, unit, fill != null ? fill : (Number) 0, true);
    }

    /** Returns the names of the arrays that it gives. */
    List<String> arrays() {
        return Stream.of(
                        Stream.of(""),
                        form.suffixes().stream(),
                        masked ? Stream.of(Upload.PRESENT) : Stream.<String>empty())
                .flatMap(suffixes -> suffixes)
                .map(suffix -> name + suffix)
                .toList();
    }

    private void refuse(boolean misplaced, String setting) {
        if (misplaced) {
            throw new IllegalStateException(setting + " does not apply to the form that \"" + name + "\" was given");
        }
    }
}
