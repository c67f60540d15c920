# What the plots share. `name` is the data file without its suffix, such as scaling-call.
data = name.'.dat'
group = name[strstrt(name, '-') + 1:*]
set border 3 linecolor '#666666'
set tics nomirror out textcolor '#000000'
set grid linecolor '#dddddd' linetype 1
colours = '#d62728 #1f77b4 #2ca02c #000000 #ff7f0e #9467bd #17becf #8c564b #e377c2 #7f7f7f #bcbd22'
shapes = '7 5 9 11 13 6 4 8 10 12'
do for [i = 1:20] {
    set linetype i linecolor rgb word(colours, (i - 1) % 11 + 1) linewidth 1.2 \
        pointtype int(word(shapes, (i - 1) % 10 + 1)) pointsize 0.7
}

# Labels a logarithmic axis at 1, 2 and 5 of each decade, or at 1 alone where it is long.
label_axis(axis, low, high) = sprintf('set %stics (1e-12); \
    do for [e = -9:9] { do for [m in "%s"] { set %stics add (m * 10.**e) } }', \
    axis, high / low < 300 ? '1 2 5' : '1', axis)
