# Time per operation against threads, quiet and under a writer. The caller sets `cores`.
load 'style.gp'
stats data using 2 nooutput name 'QUIET'
low = QUIET_min
high = QUIET_max
stats data using (valid(3) ? $3 : $2) nooutput name 'WRITER'
panels = WRITER_sum == QUIET_sum ? 1 : 2
high = WRITER_max > high ? WRITER_max : high
stats data using ($1 == 1 ? $4 : NaN) nooutput name 'OURS'
cases = OURS_records
ours = int(OURS_sum)

width = 330. + 370 * panels
set terminal svg size width,460 font 'sans-serif,13' noenhanced background '#ffffff'
set output name.'.svg'
set multiplot layout 1,panels margins 95 / width, 1 - 240 / width, 0.17, 0.9 spacing 65 / width
set logscale x 2
set logscale y
set xrange [0.85:2.35 * cores]
set yrange [low / 1.6:high * 1.6]
eval label_axis('y', low, high)
set xlabel sprintf('threads on %d cores (shaded: oversubscribed)', cores)
set object rectangle from cores * 1.15, graph 0 to graph 1, graph 1 behind \
    fillcolor '#f2f2f2' fillstyle solid noborder

set title group.': quiet'
set ylabel 'CPU time per operation (ns)'
set key at screen 1 - 230 / width, screen 0.9 left top reverse Left spacing 1.2
# Ours come first, and are drawn solid.
lines(column) = sprintf('plot for [i = 0:cases - 1] data index i using 1:%d with linespoints \
    linetype i + 1 linewidth (i < ours ? 2.5 : 1.2) dashtype 1 + (i >= ours) \
    title columnheader(1)', column)
eval lines(2)
if (panels == 2) {
    set title group.': under a writer'
    unset ylabel
    unset key
    eval lines(3)
}
unset multiplot
