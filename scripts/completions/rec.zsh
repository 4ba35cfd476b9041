#compdef rec rep
# zsh completion for rec and rep. Commands and options are read from --help, so they are never out of date.

local -a help commands options match mbegin mend
local line name program=${~words[1]} rest=${words[(i)--]}

if (( rest < CURRENT )); then
	shift $rest words
	(( CURRENT -= rest ))
	_normal
	return
fi

help=("${(@f)$($program --help 2>/dev/null)}")
for line in "${(@)help[${help[(i)Commands*]},-1]}"; do
	[[ -n $line ]] || break
	[[ $line =~ '^  re[cp] ([a-z-]+) +(.*)' ]] && commands+=("$match[1]:$match[2]")
done
if (( CURRENT > 2 && ${commands[(I)${(b)words[2]}:*]} )); then
	help=("${(@f)$($program $words[2] --help 2>/dev/null)}")
fi

if [[ $PREFIX == -* ]]; then
	for line in $help; do
		[[ $line =~ '^ {2,6}(-[[:alnum:]])?(, )?(--([[]no-])?([[:alnum:]-]+))?([^ ]| [^ ])* *(.*)' ]] || continue
		for name in $match[1] ${match[5]:+--$match[5]} ${match[4]:+--no-$match[5]}; do options+=("$name:$match[7]"); done
	done
	_describe option options
elif (( CURRENT == 2 )); then
	_describe command commands || _files
else
	_files
fi
