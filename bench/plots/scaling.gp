# Time per operation against threads, quiet and under a writer. The caller sets `cores`.
load 'style.gp'
stats data using 2 nooutput name 'QUIET'
low = QUIET_min
high = QUIET_max
stats data using (valid(3) ? $3 : $2) nooutput name 'WRITER'
panels = WRITER_sum == QUIET_sum ? 1 : 2
high = WRITER_max > high ? WRITER_max : high

width = 280. + 370 * panels
set terminal svg size width,440 font 'sans-serif,13' noenhanced background '#ffffff'
set output name.'.svg'
set multiplot layout 1,panels margins 75 / width, 1 - 210 / width, 0.14, 0.9 spacing 55 / width
set logscale x 2
set logscale y
set xrange [0.85:2.35 * cores]
set yrange [10**floor(log10(low)):high * 1.4]
set xlabel sprintf('threads on %d cores (shaded: oversubscribed)', cores)
set object rectangle from cores * 1.15, graph 0 to graph 1, graph 1 behind \
    fillcolor '#f2f2f2' fillstyle solid noborder

set title group.': quiet'
set ylabel 'CPU time per operation (ns)'
set key at screen 1 - 200 / width, screen 0.9 left top reverse Left spacing 1.2
plot for [i = 0:*] data index i using 1:2 with linespoints linetype i + 1 title columnheader(1)
if (panels == 2) {
    set title group.': under a writer'
    unset ylabel
    unset key
    plot for [i = 0:*] data index i using 1:3 with linespoints linetype i + 1
}
unset multiplot
